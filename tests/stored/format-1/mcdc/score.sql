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
    CASE
      WHEN (
        19147e0 - CAST(EPOCH_US("joined") AS DOUBLE) / 86400000000e0
      ) < 62
      THEN 'under 62'
      WHEN (
        19147e0 - CAST(EPOCH_US("joined") AS DOUBLE) / 86400000000e0
      ) < 443
      THEN '62 to under 443'
      WHEN (
        19147e0 - CAST(EPOCH_US("joined") AS DOUBLE) / 86400000000e0
      ) < 800
      THEN '443 to under 800'
      WHEN (
        19147e0 - CAST(EPOCH_US("joined") AS DOUBLE) / 86400000000e0
      ) < 851
      THEN '800 to under 851'
      WHEN NOT (
        19147e0 - CAST(EPOCH_US("joined") AS DOUBLE) / 86400000000e0
      ) IS NULL
      THEN '851 or more'
    END AS pyclust_4,
    CASE
      WHEN "spend" < 19.87e0
      THEN 'under 19.87'
      WHEN "spend" < 22.93e0
      THEN '19.87 to under 22.93'
      WHEN "spend" < 54.33e0
      THEN '22.93 to under 54.33'
      WHEN "spend" < 133.71e0
      THEN '54.33 to under 133.71'
      WHEN NOT "spend" IS NULL
      THEN '133.71 or more'
    END AS pyclust_6,
    CASE "visits"
      WHEN 0
      THEN 0
      WHEN 1
      THEN 1
      WHEN 10
      THEN 2
      WHEN 11
      THEN 3
      WHEN 12
      THEN 4
      WHEN 13
      THEN 5
      WHEN 14
      THEN 6
      WHEN 15
      THEN 7
      WHEN 17
      THEN 8
      WHEN 2
      THEN 9
      WHEN 20
      THEN 10
      WHEN 21
      THEN 11
      WHEN 22
      THEN 12
      WHEN 23
      THEN 13
      WHEN 24
      THEN 14
      WHEN 25
      THEN 15
      WHEN 3
      THEN 16
      WHEN 4
      THEN 17
      WHEN 5
      THEN 18
      WHEN 6
      THEN 19
      WHEN 7
      THEN 20
      WHEN 9
      THEN 21
      ELSE -1
    END AS pyclust_14
  FROM "data"
), pyclust_stage_2 AS (
  SELECT
    *,
    CASE
      WHEN pyclust_3 < 4.5425e0
      THEN 'under 4.5425'
      WHEN pyclust_3 < 5.654999999999999e0
      THEN '4.5425 to under 5.655'
      WHEN pyclust_3 < 6.786666666666666e0
      THEN '5.655 to under 6.78667'
      WHEN pyclust_3 < 8.925e0
      THEN '6.78667 to under 8.925'
      WHEN NOT pyclust_3 IS NULL
      THEN '8.925 or more'
    END AS pyclust_5,
    LOWER(TRIM(CAST(pyclust_2 AS TEXT))) AS pyclust_7,
    CASE pyclust_4
      WHEN '443 to under 800'
      THEN 0
      WHEN '62 to under 443'
      THEN 1
      WHEN '800 to under 851'
      THEN 2
      WHEN '851 or more'
      THEN 3
      WHEN 'under 62'
      THEN 4
      ELSE -1
    END AS pyclust_9,
    LOWER(TRIM(CAST(pyclust_1 AS TEXT))) AS pyclust_11,
    CASE pyclust_6
      WHEN '133.71 or more'
      THEN 0
      WHEN '19.87 to under 22.93'
      THEN 1
      WHEN '22.93 to under 54.33'
      THEN 2
      WHEN '54.33 to under 133.71'
      THEN 3
      WHEN 'under 19.87'
      THEN 4
      ELSE -1
    END AS pyclust_13
  FROM pyclust_stage_1
), pyclust_stage_3 AS (
  SELECT
    *,
    CASE
      WHEN pyclust_7 IN ('app')
      THEN 0
      WHEN pyclust_7 IN ('shop')
      THEN 1
      WHEN pyclust_7 IN ('web')
      THEN 2
      ELSE -1
    END AS pyclust_8,
    CASE pyclust_5
      WHEN '4.5425 to under 5.655'
      THEN 0
      WHEN '5.655 to under 6.78667'
      THEN 1
      WHEN '6.78667 to under 8.925'
      THEN 2
      WHEN '8.925 or more'
      THEN 3
      WHEN 'under 4.5425'
      THEN 4
      ELSE -1
    END AS pyclust_10,
    CASE
      WHEN pyclust_11 IN ('basic')
      THEN 0
      WHEN pyclust_11 IN ('free')
      THEN 1
      WHEN pyclust_11 IN ('plus')
      THEN 2
      ELSE -1
    END AS pyclust_12
  FROM pyclust_stage_2
), pyclust_stage_4 AS (
  SELECT
    *,
    -1.3157234480905606e0 + (
      CASE pyclust_8
        WHEN 0
        THEN -3.555282878062204e0
        WHEN 1
        THEN -0.05885318110923697e0
        WHEN 2
        THEN -3.5549948362378365e0
        ELSE 0e0
      END + CASE pyclust_9
        WHEN 0
        THEN -3.6108324978034045e0
        WHEN 1
        THEN -1.4138242766408635e0
        WHEN 2
        THEN -3.6108694525299705e0
        WHEN 3
        THEN -3.610868213851135e0
        WHEN 4
        THEN -0.3920022959661916e0
        ELSE 0e0
      END + CASE pyclust_10
        WHEN 0
        THEN -2.512874212543859e0
        WHEN 1
        THEN -0.7776481196809136e0
        WHEN 2
        THEN -0.9028249330836359e0
        WHEN 3
        THEN -3.6108748305520098e0
        WHEN 4
        THEN -3.610857065767044e0
        ELSE 0e0
      END + CASE pyclust_12
        WHEN 0
        THEN -3.5549948362378365e0
        WHEN 1
        THEN -3.555282878062204e0
        WHEN 2
        THEN -0.05885318110923697e0
        ELSE 0e0
      END + CASE pyclust_13
        WHEN 0
        THEN -0.3920007773674276e0
        WHEN 1
        THEN -3.6108662644166505e0
        WHEN 2
        THEN -3.610844418505103e0
        WHEN 3
        THEN -1.4138276913475938e0
        WHEN 4
        THEN -3.6108667187749868e0
        ELSE 0e0
      END + CASE pyclust_14
        WHEN 0
        THEN -3.988951422251067e0
        WHEN 1
        THEN -3.9889545984393675e0
        WHEN 2
        THEN -3.988721639747999e0
        WHEN 3
        THEN -3.9889325202328845e0
        WHEN 4
        THEN -3.988944507213581e0
        WHEN 5
        THEN -3.988953305182922e0
        WHEN 6
        THEN -3.988949148883991e0
        WHEN 7
        THEN -3.9889458577474337e0
        WHEN 8
        THEN -3.988954979544463e0
        WHEN 9
        THEN -3.988952218504687e0
        WHEN 10
        THEN -3.295808802998887e0
        WHEN 11
        THEN -1.6863702203745756e0
        WHEN 12
        THEN -1.2809052169041282e0
        WHEN 13
        THEN -2.0433106463758413e0
        WHEN 14
        THEN -3.295807955183627e0
        WHEN 15
        THEN -3.295807955183627e0
        WHEN 16
        THEN -3.988944661903881e0
        WHEN 17
        THEN -3.988953408980995e0
        WHEN 18
        THEN -3.988954680793706e0
        WHEN 19
        THEN -3.988953879403983e0
        WHEN 20
        THEN -3.9889546807940035e0
        WHEN 21
        THEN -3.988954775085407e0
        ELSE 0e0
      END
    ) AS pyclust_15,
    -0.8232079112977454e0 + (
      CASE pyclust_8
        WHEN 0
        THEN -0.03636825481577849e0
        WHEN 1
        THEN -4.025343181246954e0
        WHEN 2
        THEN -4.025327225744094e0
        ELSE 0e0
      END + CASE pyclust_9
        WHEN 0
        THEN -2.2686910665671176e0
        WHEN 1
        THEN -4.060429353258169e0
        WHEN 2
        THEN -0.8415609629620524e0
        WHEN 3
        THEN -0.8415724498906909e0
        WHEN 4
        THEN -4.060435480056429e0
        ELSE 0e0
      END + CASE pyclust_10
        WHEN 0
        THEN -2.1202565503494006e0
        WHEN 1
        THEN -2.302578212883415e0
        WHEN 2
        THEN -1.7147920293295973e0
        WHEN 3
        THEN -0.7765240851868862e0
        WHEN 4
        THEN -1.966147443313853e0
        ELSE 0e0
      END + CASE pyclust_12
        WHEN 0
        THEN -4.025327225744094e0
        WHEN 1
        THEN -0.03636825481577837e0
        WHEN 2
        THEN -4.025343181246954e0
        ELSE 0e0
      END + CASE pyclust_13
        WHEN 0
        THEN -4.0604354490374e0
        WHEN 1
        THEN -0.8415620236345309e0
        WHEN 2
        THEN -2.26873418732609e0
        WHEN 3
        THEN -4.060432939275524e0
        WHEN 4
        THEN -0.8415608983353065e0
        ELSE 0e0
      END + CASE pyclust_14
        WHEN 0
        THEN -2.1202609031668542e0
        WHEN 1
        THEN -1.7525385152323776e0
        WHEN 2
        THEN -4.317480774589212e0
        WHEN 3
        THEN -4.317481100459034e0
        WHEN 4
        THEN -4.317479926629592e0
        WHEN 5
        THEN -4.317480861205635e0
        WHEN 6
        THEN -4.317480686063367e0
        WHEN 7
        THEN -4.317482206708942e0
        WHEN 8
        THEN -4.317479844223647e0
        WHEN 9
        THEN -1.7525337291595326e0
        WHEN 10
        THEN -4.317482410391183e0
        WHEN 11
        THEN -4.317482467536115e0
        WHEN 12
        THEN -4.317482427729959e0
        WHEN 13
        THEN -4.317481896135963e0
        WHEN 14
        THEN -4.317482550161802e0
        WHEN 15
        THEN -4.317482550161802e0
        WHEN 16
        THEN -1.919588561083895e0
        WHEN 17
        THEN -2.5257244488594077e0
        WHEN 18
        THEN -3.2188719662041794e0
        WHEN 19
        THEN -3.6244812692845154e0
        WHEN 20
        THEN -3.218871966181792e0
        WHEN 21
        THEN -3.62433728339471e0
        ELSE 0e0
      END
    ) AS pyclust_16,
    -1.2286112493540353e0 + (
      CASE pyclust_8
        WHEN 0
        THEN -3.6372299094506526e0
        WHEN 1
        THEN -3.635770366516175e0
        WHEN 2
        THEN -0.054127605218387546e0
        ELSE 0e0
      END + CASE pyclust_9
        WHEN 0
        THEN -0.6931937407749935e0
        WHEN 1
        THEN -0.8556239091112188e0
        WHEN 2
        THEN -3.6889136683844956e0
        WHEN 3
        THEN -3.6886277807778813e0
        WHEN 4
        THEN -3.6888831940499065e0
        ELSE 0e0
      END + CASE pyclust_10
        WHEN 0
        THEN -0.8909083081785705e0
        WHEN 1
        THEN -2.2773760472825577e0
        WHEN 2
        THEN -3.6636050166916716e0
        WHEN 3
        THEN -3.6635418291370248e0
        WHEN 4
        THEN -0.8303821442294109e0
        ELSE 0e0
      END + CASE pyclust_12
        WHEN 0
        THEN -0.054127605218387546e0
        WHEN 1
        THEN -3.6372299094506526e0
        WHEN 2
        THEN -3.635770366516175e0
        ELSE 0e0
      END + CASE pyclust_13
        WHEN 0
        THEN -3.688921189009437e0
        WHEN 1
        THEN -3.688890340360734e0
        WHEN 2
        THEN -0.693180209078672e0
        WHEN 3
        THEN -0.8556218908826984e0
        WHEN 4
        THEN -3.688918017775495e0
        ELSE 0e0
      END + CASE pyclust_14
        WHEN 0
        THEN -4.0253645862557805e0
        WHEN 1
        THEN -4.025318712218175e0
        WHEN 2
        THEN -2.2336667938682577e0
        WHEN 3
        THEN -1.8281651451251313e0
        WHEN 4
        THEN -1.5404815044019926e0
        WHEN 5
        THEN -2.4159498357338407e0
        WHEN 6
        THEN -2.9267773662117667e0
        WHEN 7
        THEN -2.639095086127181e0
        WHEN 8
        THEN -3.332241280421041e0
        WHEN 9
        THEN -4.025383308595031e0
        WHEN 10
        THEN -4.025385372336652e0
        WHEN 11
        THEN -4.025384612240886e0
        WHEN 12
        THEN -4.025381805410048e0
        WHEN 13
        THEN -4.023529548816471e0
        WHEN 14
        THEN -4.0253869281942825e0
        WHEN 15
        THEN -4.0253869281942825e0
        WHEN 16
        THEN -4.025383658408924e0
        WHEN 17
        THEN -4.025380674941507e0
        WHEN 18
        THEN -4.025382406707262e0
        WHEN 19
        THEN -4.025096556380151e0
        WHEN 20
        THEN -4.025382406774126e0
        WHEN 21
        THEN -4.025383569011887e0
        ELSE 0e0
      END
    ) AS pyclust_17
  FROM pyclust_stage_3
), pyclust_stage_5 AS (
  SELECT
    *,
    GREATEST(pyclust_15, pyclust_16, pyclust_17) AS pyclust_18
  FROM pyclust_stage_4
), pyclust_stage_6 AS (
  SELECT
    *,
    CASE pyclust_18 WHEN pyclust_15 THEN 0 WHEN pyclust_16 THEN 1 WHEN pyclust_17 THEN 2 END AS pyclust_19
  FROM pyclust_stage_5
)
SELECT
  *
  EXCLUDE (pyclust_1, pyclust_2, pyclust_3, pyclust_4, pyclust_6, pyclust_14, pyclust_5, pyclust_7, pyclust_9, pyclust_11, pyclust_13, pyclust_8, pyclust_10, pyclust_12, pyclust_15, pyclust_16, pyclust_17, pyclust_18, pyclust_19),
  CASE pyclust_19 WHEN 0 THEN 2 WHEN 2 THEN 1 ELSE 0 END AS "cluster"
FROM pyclust_stage_6
