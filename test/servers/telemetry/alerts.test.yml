rule_files:
  - ../../../prometheus/alerts.yml

tests:
  - name: a queue that stays stuck alerts once for two APIs, and a short rush does not
    interval: 1m
    input_series:
      - series: holdpoint_queue_oldest_age_seconds{instance="a", agent="refund", version="1"}
        values: 0+60x10
      - series: holdpoint_queue_oldest_age_seconds{instance="b", agent="refund", version="1"}
        values: 0+60x10
      - series: holdpoint_queue_oldest_age_seconds{instance="a", agent="chat", version="1"}
        values: 0 0 0 0 0 60 120 180 0 0 0
    alert_rule_test:
      - { alertname: HoldpointQueueStuck, eval_time: 5m, exp_alerts: [] }
      - alertname: HoldpointQueueStuck
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, agent: refund, version: '1' }
            exp_annotations:
              summary: Steps of refund have waited over two minutes for a worker.
              description: Check that a worker with version 1 is alive. If all are busy, add workers.

  - name: a breaker alerts while it stays open, and a blip does not
    interval: 1m
    input_series:
      - series: holdpoint_breaker_open{name="tool:pay"}
        values: 1 1 1 1 0
      - series: holdpoint_breaker_open{name="tool:read"}
        values: 0 0 1 0 0
    alert_rule_test:
      - alertname: HoldpointBreakerOpen
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, name: 'tool:pay' }
            exp_annotations:
              summary: The circuit breaker of tool:pay is open.
              description: Its calls are refused or put off. GET /v1/breakers says whether an admin opened it.
      - { alertname: HoldpointBreakerOpen, eval_time: 4m, exp_alerts: [] }

  - name: an approval alerts after a day
    interval: 1m
    input_series:
      - series: holdpoint_approval_oldest_age_seconds
        values: 85800+60x20
    alert_rule_test:
      - { alertname: HoldpointApprovalsAgeing, eval_time: 10m, exp_alerts: [] }
      - alertname: HoldpointApprovalsAgeing
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: An approval has waited for more than a day.
              description: Ask an approver to look at the inbox. An approval that expires is never carried out.

  - name: a queue that does not answer alerts
    interval: 1m
    input_series:
      - series: holdpoint_database_up
        values: 1x5
      - series: holdpoint_queue_up
        values: 1 1 1 0 0 0
    alert_rule_test:
      - { alertname: HoldpointStorageDown, eval_time: 2m, exp_alerts: [] }
      - alertname: HoldpointStorageDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Holdpoint cannot write to its database or its queue.
              description: GET /readyz says which. Accepted runs go on when it is back.

  - name: work that waits while nothing moves alerts, and neither an idle fleet nor a busy one does
    interval: 1m
    input_series:
      - series: holdpoint_steps_due{job="stuck"}
        values: 3x10
      - series: holdpoint_progress_age_seconds{job="stuck"}
        values: 0+60x10
      - series: holdpoint_steps_due{job="idle"}
        values: 0 0 0 0 0 0 1 0 0 0 0
      - series: holdpoint_progress_age_seconds{job="idle"}
        values: 0+60x10
      - series: holdpoint_steps_due{job="busy"}
        values: 500x10
      - series: holdpoint_progress_age_seconds{job="busy"}
        values: 1x10
    alert_rule_test:
      - { alertname: HoldpointNothingMoves, eval_time: 4m, exp_alerts: [] }
      - alertname: HoldpointNothingMoves
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, job: stuck }
            exp_annotations:
              summary: Work is waiting, and no worker has recorded anything for five minutes.
              description: GET /readyz on each worker says what it lacks. Restart one whose /healthz fails.
