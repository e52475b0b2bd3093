CREATE INDEX CONCURRENTLY "calls_ledger" ON "calls"("tenant", "sent_at", "id") WHERE (sent_at IS NOT NULL);

CREATE INDEX CONCURRENTLY "calls_undoes_idx" ON "calls"("undoes") WHERE (undoes IS NOT NULL);

CREATE INDEX CONCURRENTLY "runs_awaited_ended" ON "runs"("id") WHERE (is_awaited AND (finished_at IS NOT NULL));

CREATE INDEX CONCURRENTLY "threads_key_idx" ON "threads" USING HASH ("key") WHERE (key IS NOT NULL);
