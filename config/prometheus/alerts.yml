# Alert rules for a Prometheus that scrapes edgestate as the job "edgestate".
groups:
  - name: edgestate
    rules:
      - alert: EdgestateDown
        expr: up{job="edgestate"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: EdgestateBrokerLost
        expr: edgestate_mqtt_connected == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has no broker; its /healthz says why."

      # Without a broker nothing is known of any device, and the alert above says it once.
      - alert: EdgestateDeviceDown
        expr: edgestate_device_problem == 1 and on (job, instance) edgestate_mqtt_connected == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} is silent, offline or missing."

      - alert: EdgestateSnapshotsFailing
        expr: edgestate_snapshot_failing == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot save its state; its /healthz says why."

      - alert: EdgestateMirrorFailing
        expr: edgestate_mirror_failing == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot write to its mirror; its page says why."

      - alert: EdgestateEvicting
        expr: increase(edgestate_store_evicted_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} drops devices to stay under a memory cap."

      - alert: EdgestateRejecting
        expr: rate(edgestate_messages_total{result="rejected"}[10m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps rejecting messages; its page lists them."

      - alert: EdgestateOverloaded
        expr: rate(edgestate_mqtt_blocked_seconds_total[5m]) > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot keep up, so the broker may drop messages."
