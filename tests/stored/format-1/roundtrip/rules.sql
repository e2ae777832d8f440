-- APPROXIMATE: these rules give 100.0% of the rows their label, and 99.2% of held-out rows.
-- Not assigned: days_since_joined >= 600 and per_visit >= 25  (precision 100%, coverage 100%)
-- 0 · joined long ago, low spend, few visits: days_since_joined >= 600 and (per_visit < 25 or blank)  (precision 100%, coverage 100%)
-- 1 · plan basic, channel web, low per visit: days_since_joined < 600 and spend < 100  (precision 100%, coverage 100%)
-- 2 · recent joined, plan plus, channel shop: days_since_joined < 600 and spend >= 100  (precision 100%, coverage 100%)
-- Days since a date are counted to 2022-06-04.
WITH pyclust_stage_1 AS (
  SELECT
    *,
    CASE
      WHEN (
        LN(ABS(NULLIF(CAST("spend" AS DOUBLE), 0e0))) - LN(ABS(NULLIF(CAST("visits" AS DOUBLE), 0e0)))
      ) > 709.7823272499675e0
      THEN NULL
      ELSE CAST("spend" AS DOUBLE) / NULLIF(CAST("visits" AS DOUBLE), 0e0)
    END AS pyclust_1
  FROM "data"
)
SELECT
  *
  EXCLUDE (pyclust_1),
  CASE
    WHEN (
      19147e0 - CAST(EPOCH_US("joined") AS DOUBLE) / 86400000000e0
    ) >= 600 AND pyclust_1 >= 25
    THEN -1
    WHEN (
      19147e0 - CAST(EPOCH_US("joined") AS DOUBLE) / 86400000000e0
    ) >= 600
    AND (
      pyclust_1 < 25 OR pyclust_1 IS NULL
    )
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
FROM pyclust_stage_1
