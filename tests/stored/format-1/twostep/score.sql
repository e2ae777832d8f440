-- EXACT: the labels that the model gives.
-- Days since a date are counted to 2022-06-04.
WITH pyclust_stage_1 AS (
  SELECT
    *,
    CASE
      WHEN LOWER(TRIM(CAST("plan" AS TEXT))) IN (
        'na',
        '-',
        '',
        'n/a',
        'n.a.',
        '#n/a',
        '#na',
        '<na>',
        'nan',
        '-nan',
        'nat',
        'null',
        '(null)',
        '\n',
        '?',
        '.',
        '--',
        '–',
        '—',
        '(blank)'
      )
      THEN NULL
      ELSE "plan"
    END AS pyclust_1,
    CASE
      WHEN LOWER(TRIM(CAST("channel" AS TEXT))) IN (
        'na',
        '-',
        '',
        'n/a',
        'n.a.',
        '#n/a',
        '#na',
        '<na>',
        'nan',
        '-nan',
        'nat',
        'null',
        '(null)',
        '\n',
        '?',
        '.',
        '--',
        '–',
        '—',
        '(blank)'
      )
      THEN NULL
      ELSE "channel"
    END AS pyclust_2,
    CASE
      WHEN (
        LN(ABS(NULLIF(CAST("spend" AS DOUBLE), 0e0))) - LN(ABS(NULLIF(CAST("visits" AS DOUBLE), 0e0)))
      ) > 709.7823272499675e0
      THEN NULL
      ELSE CAST("spend" AS DOUBLE) / NULLIF(CAST("visits" AS DOUBLE), 0e0)
    END AS pyclust_3,
    LEAST(
      GREATEST(
        (
          COALESCE(19147e0 - CAST(EPOCH_US("joined") AS DOUBLE) / 86400000000e0, 464e0) - 510.14166666666665e0
        ) * 0.0030023912931857193e0,
        -1000000e0
      ),
      1000000e0
    ) AS pyclust_4,
    LEAST(
      GREATEST(
        (
          COALESCE(CAST("spend" AS DOUBLE), 50.465e0) - 63.76991666666667e0
        ) * 0.019009884873201977e0,
        -1000000e0
      ),
      1000000e0
    ) AS pyclust_6,
    LEAST(
      GREATEST(
        (
          COALESCE(CAST("visits" AS DOUBLE), 11e0) - 10.433333333333334e0
        ) * 0.12078022290430898e0,
        -1000000e0
      ),
      1000000e0
    ) AS pyclust_7
  FROM "data"
), pyclust_stage_2 AS (
  SELECT
    *,
    LEAST(
      GREATEST(
        (
          COALESCE(pyclust_3, 6.091904761904762e0) - 7.510784865826841e0
        ) * 0.2134492492478529e0,
        -1000000e0
      ),
      1000000e0
    ) AS pyclust_5,
    LOWER(TRIM(CAST(pyclust_2 AS TEXT))) AS pyclust_8,
    LOWER(TRIM(CAST(pyclust_1 AS TEXT))) AS pyclust_10
  FROM pyclust_stage_1
), pyclust_stage_3 AS (
  SELECT
    *,
    CASE
      WHEN pyclust_8 IN ('app')
      THEN 0
      WHEN pyclust_8 IN ('shop')
      THEN 1
      WHEN pyclust_8 IN ('web')
      THEN 2
      ELSE -1
    END AS pyclust_9,
    CASE
      WHEN pyclust_10 IN ('basic')
      THEN 0
      WHEN pyclust_10 IN ('free')
      THEN 1
      WHEN pyclust_10 IN ('plus')
      THEN 2
      ELSE -1
    END AS pyclust_11
  FROM pyclust_stage_2
), pyclust_stage_4 AS (
  SELECT
    *,
    -0.9513784865635411e0 + (
      POWER(pyclust_4 - -0.2082765988627571e0, 2e0) * -10.374817712096977e0 + POWER(pyclust_5 - -0.6172988022866625e0, 2e0) * -4.724623959597215e0 + POWER(pyclust_6 - -0.17748556380999606e0, 2e0) * -20.616885511343533e0 + POWER(pyclust_7 - 0.19957493975082957e0, 2e0) * -3.606076323690944e0
    ) + (
      CASE pyclust_9
        WHEN 0
        THEN -4.400718767688054e0
        WHEN 1
        THEN -4.905274778441217e0
        WHEN 2
        THEN -0.019872074154788442e0
        ELSE 0e0
      END + CASE pyclust_11
        WHEN 0
        THEN -0.019872074154788442e0
        WHEN 1
        THEN -4.400718767688054e0
        WHEN 2
        THEN -4.905274778441217e0
        ELSE 0e0
      END
    ) AS pyclust_12,
    -1.491022477276694e0 + (
      POWER(pyclust_4 - -1.4183046269690582e0, 2e0) * -10.317524795688984e0 + POWER(pyclust_5 - -0.18169538253032338e0, 2e0) * -4.450344347320312e0 + POWER(pyclust_6 - 1.565489365816455e0, 2e0) * -4.833794374137074e0 + POWER(pyclust_7 - 1.3970245782554747e0, 2e0) * -4.363463897296078e0
    ) + (
      CASE pyclust_9
        WHEN 0
        THEN -4.3137073906994345e0
        WHEN 1
        THEN -0.02247285585508893e0
        WHEN 2
        THEN -4.728651242762143e0
        ELSE 0e0
      END + CASE pyclust_11
        WHEN 0
        THEN -4.728651242762143e0
        WHEN 1
        THEN -4.3137073906994345e0
        WHEN 2
        THEN -0.02247285585508893e0
        ELSE 0e0
      END
    ) AS pyclust_13,
    -1.5595469119766505e0 + (
      POWER(pyclust_4 - 0.993876019306982e0, 2e0) * -10.513654762101321e0 + POWER(pyclust_5 - 0.5173530249251341e0, 2e0) * -0.28457397145407565e0 + POWER(pyclust_6 - -0.8279936787326967e0, 2e0) * -27.068631250868393e0 + POWER(pyclust_7 - -0.9752813093493728e0, 2e0) * -3.223716872519283e0
    ) + (
      CASE pyclust_9
        WHEN 0
        THEN -0.01039333019930926e0
        WHEN 1
        THEN -5.31073988654844e0
        WHEN 2
        THEN -5.221127727858748e0
        ELSE 0e0
      END + CASE pyclust_11
        WHEN 0
        THEN -5.221127727858748e0
        WHEN 1
        THEN -0.01039333019930926e0
        WHEN 2
        THEN -5.31073988654844e0
        ELSE 0e0
      END
    ) AS pyclust_14
  FROM pyclust_stage_3
), pyclust_stage_5 AS (
  SELECT
    *,
    GREATEST(pyclust_12, pyclust_13, pyclust_14) AS pyclust_15
  FROM pyclust_stage_4
), pyclust_stage_6 AS (
  SELECT
    *,
    CASE pyclust_15 WHEN pyclust_12 THEN 0 WHEN pyclust_13 THEN 1 WHEN pyclust_14 THEN 2 END AS pyclust_16
  FROM pyclust_stage_5
)
SELECT
  *
  EXCLUDE (pyclust_1, pyclust_2, pyclust_3, pyclust_4, pyclust_6, pyclust_7, pyclust_5, pyclust_8, pyclust_10, pyclust_9, pyclust_11, pyclust_12, pyclust_13, pyclust_14, pyclust_15, pyclust_16),
  CASE pyclust_16 WHEN 0 THEN 1 WHEN 1 THEN 2 ELSE 0 END AS "cluster"
FROM pyclust_stage_6
