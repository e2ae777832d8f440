"""The Prefect flow. No other layer imports Prefect."""
