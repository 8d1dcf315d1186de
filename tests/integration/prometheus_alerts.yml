# For `promtool test rules`. Each case lists every alert that fires.
rule_files:
  - ../../config/prometheus/alerts.yml

tests:
  - name: a blip of each kind raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="edgestate"}', values: "1 0 1x30" }
      - { series: 'up{job="other"}', values: "0x30" }
      - { series: edgestate_mqtt_connected, values: "1 0 1x30" }
      - { series: 'edgestate_device_problem{device="a/b"}', values: "0 1 1 1 0x30" }
      - { series: edgestate_snapshot_failing, values: "0 1 1 0x30" }
      - { series: edgestate_mirror_failing, values: "0 1 1 0x30" }
      - { series: edgestate_store_evicted_total, values: "9x30" }
      - { series: 'edgestate_messages_total{result="applied"}', values: "0+60x30" }
      - { series: 'edgestate_messages_total{result="rejected"}', values: "0 5x30" }
      - { series: edgestate_mqtt_blocked_seconds_total, values: "0+1x30" }
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[30m])
        eval_time: 30m
        exp_samples: []

  - name: lasting faults each raise their alert
    interval: 1m
    input_series:
      - { series: 'up{job="edgestate"}', values: "0x30" }
      - { series: edgestate_snapshot_failing, values: "1x30" }
      - { series: edgestate_mirror_failing, values: "1x30" }
      - { series: edgestate_store_evicted_total, values: "0+1x30" }
      - { series: 'edgestate_messages_total{result="rejected"}', values: "0+1x30" }
      - { series: edgestate_mqtt_blocked_seconds_total, values: "0+30x30" }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="EdgestateDown"}', value: 1 }
          - { labels: '{alertname="EdgestateSnapshotsFailing"}', value: 1 }
          - { labels: '{alertname="EdgestateMirrorFailing"}', value: 1 }
          - { labels: '{alertname="EdgestateEvicting"}', value: 1 }
          - { labels: '{alertname="EdgestateRejecting"}', value: 1 }
          - { labels: '{alertname="EdgestateOverloaded"}', value: 1 }

  - name: a lost broker is one alert, and hides only its own gateway's devices
    interval: 1m
    input_series:
      - { series: 'edgestate_mqtt_connected{instance="barn"}', values: "0x30" }
      - { series: 'edgestate_device_problem{instance="barn", device="a/b"}', values: "1x30" }
      - { series: 'edgestate_mqtt_connected{instance="shop"}', values: "1x30" }
      - { series: 'edgestate_device_problem{instance="shop", device="freezers/1"}', values: "1x30" }
      - { series: 'edgestate_device_problem{instance="shop", device="muted/1"}', values: "0x30" }
      - { series: 'edgestate_device_up{instance="shop", device="muted/1"}', values: "0x30" }
    alert_rule_test:
      - alertname: EdgestateBrokerLost
        eval_time: 10m
        exp_alerts:
          - exp_labels: { instance: barn, severity: critical }
            exp_annotations: { summary: "barn has no broker; its /healthz says why." }
      - alertname: EdgestateDeviceDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { instance: shop, device: freezers/1, severity: warning }
            exp_annotations: { summary: "freezers/1 is silent, offline or missing." }
