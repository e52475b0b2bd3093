CREATE INDEX CONCURRENTLY "deliveries_webhook_id_last_attempt_at_idx" ON "deliveries"("webhook_id", "last_attempt_at") WHERE ((status <> 'succeeded'::delivery_status) AND (last_error IS NOT NULL));
