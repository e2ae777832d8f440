-- EXACT: these rules are the segments.
-- 0 · joined long ago, low spend, few visits: channel is not shop and plan is not basic
-- 1 · plan basic, channel web, low per visit: channel is not shop and plan is basic
-- 2 · recent joined, plan plus, channel shop: channel is shop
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
    END AS pyclust_2
  FROM "data"
)
SELECT
  *
  EXCLUDE (pyclust_1, pyclust_2),
  CASE
    WHEN (
      pyclust_2 IS NULL OR NOT LOWER(TRIM(CAST(pyclust_2 AS TEXT))) IN ('shop')
    )
    AND (
      pyclust_1 IS NULL OR NOT LOWER(TRIM(CAST(pyclust_1 AS TEXT))) IN ('basic')
    )
    THEN 0
    WHEN (
      pyclust_2 IS NULL OR NOT LOWER(TRIM(CAST(pyclust_2 AS TEXT))) IN ('shop')
    )
    AND LOWER(TRIM(CAST(pyclust_1 AS TEXT))) IN ('basic')
    THEN 1
    ELSE 2
  END AS "cluster"
FROM pyclust_stage_1
