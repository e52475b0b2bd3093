# Every API process reports the same shared state, so each rule takes the maximum or minimum over them.
groups:
  - name: holdpoint
    rules:
      - alert: HoldpointQueueStuck
        expr: max by (job, agent, version) (holdpoint_queue_oldest_age_seconds) > 120
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Steps of {{ $labels.agent }} have waited over two minutes for a worker.
          description: Check that a worker with version {{ $labels.version }} is alive. If all are busy, add workers.

      # Read from the database, so it also fires when steps never get a job.
      - alert: HoldpointNothingMoves
        expr: max by (job) (holdpoint_steps_due) > 0 and min by (job) (holdpoint_progress_age_seconds) > 120
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Work is waiting, and no worker has recorded anything for five minutes.
          description: GET /readyz on each worker says what it lacks. Restart one whose /healthz fails.

      - alert: HoldpointBreakerOpen
        expr: max by (job, name) (holdpoint_breaker_open) == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: The circuit breaker of {{ $labels.name }} is open.
          description: Its calls are refused or put off. GET /v1/breakers says whether an admin opened it.

      - alert: HoldpointApprovalsAgeing
        expr: max by (job) (holdpoint_approval_oldest_age_seconds) > 24 * 3600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: An approval has waited for more than a day.
          description: Ask an approver to look at the inbox. An approval that expires is never carried out.

      # While either is down, the rules above have nothing to read.
      - alert: HoldpointStorageDown
        expr: min by (job) (holdpoint_database_up) == 0 or min by (job) (holdpoint_queue_up) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Holdpoint cannot write to its database or its queue.
          description: GET /readyz says which. Accepted runs go on when it is back.
