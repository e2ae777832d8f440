-- APPROXIMATE: these rules give 100.0% of the rows their label, and 100.0% of held-out rows.
-- 0 · joined long ago, low spend, few visits: days_since_joined >= 600  (precision 100%, coverage 100%)
-- 1 · plan basic, channel web, low per visit: days_since_joined < 600 and spend < 100  (precision 100%, coverage 100%)
-- 2 · recent joined, plan plus, channel shop: days_since_joined < 600 and spend >= 100  (precision 100%, coverage 100%)
-- Days since a date are counted to 2022-06-04.
SELECT
  *,
  CASE
    WHEN (
      19147e0 - CAST(EPOCH_US("joined") AS DOUBLE) / 86400000000e0
    ) >= 600
    THEN 0
    WHEN (
      (
        19147e0 - CAST(EPOCH_US("joined") AS DOUBLE) / 86400000000e0
      ) < 600
      OR (
        19147e0 - CAST(EPOCH_US("joined") AS DOUBLE) / 86400000000e0
      ) IS NULL
    )
    AND (
      "spend" < 100 OR "spend" IS NULL
    )
    THEN 1
    ELSE 2
  END AS "cluster"
FROM "data"
