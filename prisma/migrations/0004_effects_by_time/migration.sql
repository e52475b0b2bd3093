CREATE INDEX CONCURRENTLY "calls_effects_by_time" ON "calls"("tenant", "created_at", "id") WHERE (effect IS NOT NULL);

DROP INDEX CONCURRENTLY "calls_effects";
