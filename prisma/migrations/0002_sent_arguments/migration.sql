ALTER TABLE "runs" ADD COLUMN "key_seed" TEXT, ADD COLUMN "restored_from" TIMESTAMPTZ(3);

ALTER TABLE "calls" ADD COLUMN "sent_args" JSON,
  ADD COLUMN "revisions" SMALLINT NOT NULL DEFAULT 0,
  ADD COLUMN "is_resolved" BOOLEAN NOT NULL DEFAULT false;

ALTER TABLE "approvals" ADD COLUMN "superseded_args" JSON, ADD COLUMN "withdrawn_because" TEXT;

ALTER TABLE "schedules" ADD COLUMN "restored_from" TIMESTAMPTZ(3);
