-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateEnum
CREATE TYPE "run_status" AS ENUM ('queued', 'running', 'waiting', 'succeeded', 'failed', 'cancelled');

-- CreateEnum
CREATE TYPE "step_status" AS ENUM ('ready', 'delayed', 'waiting', 'stranded', 'succeeded', 'failed', 'cancelled');

-- CreateEnum
CREATE TYPE "call_status" AS ENUM ('pending', 'started', 'unknown', 'succeeded', 'failed');

-- CreateEnum
CREATE TYPE "approval_status" AS ENUM ('pending', 'approved', 'rejected', 'expired', 'withdrawn');

-- CreateEnum
CREATE TYPE "slot_state" AS ENUM ('queued', 'granted', 'held');

-- CreateEnum
CREATE TYPE "delivery_status" AS ENUM ('pending', 'succeeded', 'failed');

-- CreateEnum
CREATE TYPE "role" AS ENUM ('admin', 'approver', 'viewer', 'client');

-- CreateTable
CREATE TABLE "threads" (
    "id" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "agent" TEXT,
    "user_id" TEXT,
    "key" TEXT,
    "key_digest" TEXT,
    "version" INTEGER NOT NULL,
    "turns" INTEGER NOT NULL,
    "active_turn" INTEGER,
    "is_between" BOOLEAN NOT NULL DEFAULT false,
    "forked_from" UUID,
    "metadata" JSONB,
    "labelled_at" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT now(),

    CONSTRAINT "threads_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "erased_threads" (
    "id" UUID NOT NULL,

    CONSTRAINT "erased_threads_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "checkpoints" (
    "thread_id" UUID NOT NULL,
    "seq" INTEGER NOT NULL,
    "version" INTEGER NOT NULL,
    "changes" JSON NOT NULL,
    "snapshot" JSON,

    CONSTRAINT "checkpoints_pkey" PRIMARY KEY ("thread_id","seq")
);

-- CreateTable
CREATE TABLE "runs" (
    "id" UUID NOT NULL,
    "thread_id" UUID NOT NULL,
    "turn" INTEGER NOT NULL,
    "tenant" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "user_id" TEXT,
    "requested_by" TEXT NOT NULL,
    "parent_run_id" UUID,
    "parent_thread_id" UUID,
    "is_post" BOOLEAN NOT NULL DEFAULT false,
    "is_fork" BOOLEAN NOT NULL DEFAULT false,
    "input" JSON NOT NULL,
    "metadata" JSON NOT NULL,
    "traceparent" TEXT NOT NULL,
    "priority" SMALLINT NOT NULL DEFAULT 0,
    "status" "run_status" NOT NULL DEFAULT 'queued',
    "ending" "run_status",
    "checkpoint" INTEGER,
    "finished_steps" INTEGER NOT NULL DEFAULT 0,
    "reply" JSON,
    "error" JSON,
    "handoff_id" UUID,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT now(),
    "finished_at" TIMESTAMPTZ(3),

    CONSTRAINT "runs_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "submissions" (
    "key_digest" TEXT NOT NULL,
    "body_digest" TEXT,
    "run_id" UUID,

    CONSTRAINT "submissions_pkey" PRIMARY KEY ("key_digest")
);

-- CreateTable
CREATE TABLE "steps" (
    "id" UUID NOT NULL,
    "run_id" UUID NOT NULL,
    "round" INTEGER NOT NULL,
    "position" INTEGER NOT NULL,
    "round_size" INTEGER NOT NULL,
    "node" TEXT NOT NULL,
    "task" JSON,
    "checkpoint" INTEGER,
    "joins" JSON,
    "status" "step_status" NOT NULL,
    "dispatch" INTEGER NOT NULL DEFAULT 1,
    "token" UUID,
    "is_claimed" BOOLEAN NOT NULL DEFAULT false,
    "is_woken" BOOLEAN NOT NULL DEFAULT false,
    "is_settling" BOOLEAN NOT NULL DEFAULT false,
    "due_at" TIMESTAMPTZ(3),
    "waits" JSON,
    "crashes" INTEGER NOT NULL DEFAULT 0,
    "worked_ms" INTEGER NOT NULL DEFAULT 0,
    "outcome" JSON,
    "error" JSON,
    "ordinal" INTEGER,
    "revision" TEXT,
    "line" TEXT,
    "priority" SMALLINT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT now(),
    "started_at" TIMESTAMPTZ(3),
    "finished_at" TIMESTAMPTZ(3),

    CONSTRAINT "steps_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "calls" (
    "id" UUID NOT NULL,
    "run_id" UUID NOT NULL,
    "step_id" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "node" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "scope" TEXT NOT NULL,
    "key" TEXT,
    "kind" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "args" JSON NOT NULL,
    "effect" TEXT,
    "status" "call_status" NOT NULL,
    "attempts" INTEGER NOT NULL,
    "result" JSON,
    "error" JSON,
    "input_tokens" INTEGER,
    "output_tokens" INTEGER,
    "cost_usd" DOUBLE PRECISION,
    "cache_match" TEXT,
    "saved_tokens" INTEGER,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "first_attempt_at" TIMESTAMPTZ(3),
    "not_before" TIMESTAMPTZ(3),
    "finished_at" TIMESTAMPTZ(3),

    CONSTRAINT "calls_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "approvals" (
    "id" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "run_id" UUID NOT NULL,
    "call_id" UUID NOT NULL,
    "tool" TEXT NOT NULL,
    "args" JSON NOT NULL,
    "summary" JSON,
    "facts" JSON,
    "roles" "role"[],
    "barred" TEXT,
    "remind_at" TIMESTAMPTZ(3),
    "escalate_at" TIMESTAMPTZ(3),
    "overdue" INTEGER NOT NULL DEFAULT 0,
    "revision" INTEGER NOT NULL DEFAULT 1,
    "required" INTEGER NOT NULL,
    "status" "approval_status" NOT NULL DEFAULT 'pending',
    "expires_at" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT now(),
    "settled_at" TIMESTAMPTZ(3),

    CONSTRAINT "approvals_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "decisions" (
    "approval_id" UUID NOT NULL,
    "revision" INTEGER NOT NULL,
    "by" TEXT NOT NULL,
    "is_approval" BOOLEAN NOT NULL,
    "comment" JSON,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT clock_timestamp(),

    CONSTRAINT "decisions_pkey" PRIMARY KEY ("approval_id","revision","by")
);

-- CreateTable
CREATE TABLE "handoffs" (
    "id" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "thread_id" UUID NOT NULL,
    "run_id" UUID NOT NULL,
    "report" JSON NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT now(),
    "released_at" TIMESTAMPTZ(3),

    CONSTRAINT "handoffs_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "cache_entries" (
    "tenant" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "thread_id" UUID NOT NULL,
    "value" JSON NOT NULL,
    "tokens" INTEGER NOT NULL,
    "family" TEXT,
    "embedding" REAL[],
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "cache_entries_pkey" PRIMARY KEY ("tenant","key")
);

-- CreateTable
CREATE TABLE "memories" (
    "id" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "user_id" TEXT NOT NULL,
    "owner" UUID NOT NULL,
    "key" UUID NOT NULL,
    "thread_id" UUID,
    "run_id" UUID NOT NULL,
    "name" TEXT,
    "content" JSON NOT NULL,
    "terms" BIGINT[],
    "embedded_by" TEXT,
    "embedding" REAL[],
    "sketch" BIT(1024),
    "written_at" TIMESTAMPTZ(3) NOT NULL DEFAULT now(),
    "expires_at" TIMESTAMPTZ(3),

    CONSTRAINT "memories_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "slots" (
    "holder_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "step_id" UUID NOT NULL,
    "is_lock" BOOLEAN NOT NULL,
    "capacity" INTEGER NOT NULL,
    "state" "slot_state" NOT NULL,
    "ticket" BIGSERIAL NOT NULL,

    CONSTRAINT "slots_pkey" PRIMARY KEY ("holder_id","name")
);

-- CreateTable
CREATE TABLE "guards" (
    "name" TEXT NOT NULL,
    "breaker" JSON,
    "rate" JSON,

    CONSTRAINT "guards_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "workers" (
    "id" UUID NOT NULL,
    "nodes" TEXT[],
    "seen_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "workers_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "audit_records" (
    "id" BIGSERIAL NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT now(),
    "run_id" UUID,
    "step_id" UUID,
    "tenant" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "detail" JSON,
    "salt" UUID DEFAULT gen_random_uuid(),
    "digest" BYTEA,

    CONSTRAINT "audit_records_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "audit_seals" (
    "start" BIGINT NOT NULL,
    "record_ids" BIGINT[],
    "marks" BYTEA NOT NULL,
    "hash" TEXT NOT NULL,
    "signature" TEXT,

    CONSTRAINT "audit_seals_pkey" PRIMARY KEY ("start")
);

-- CreateTable
CREATE TABLE "webhooks" (
    "id" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "url" TEXT NOT NULL,
    "events" TEXT[],
    "description" TEXT,
    "secret" TEXT NOT NULL,
    "created_by" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT now(),

    CONSTRAINT "webhooks_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "deliveries" (
    "id" UUID NOT NULL,
    "webhook_id" UUID NOT NULL,
    "record_id" BIGINT NOT NULL,
    "run_id" UUID NOT NULL,
    "payload" JSON NOT NULL,
    "status" "delivery_status" NOT NULL DEFAULT 'pending',
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "due_at" TIMESTAMPTZ(3) DEFAULT now(),
    "last_attempt_at" TIMESTAMPTZ(3),
    "last_status" INTEGER,
    "last_error" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT now(),

    CONSTRAINT "deliveries_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "schedules" (
    "id" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "user_id" TEXT,
    "description" TEXT,
    "cron" TEXT NOT NULL,
    "time_zone" TEXT NOT NULL,
    "submission" JSON NOT NULL,
    "due_at" TIMESTAMPTZ(3),
    "last_tick_at" TIMESTAMPTZ(3),
    "last_run_id" UUID,
    "last_error" JSON,
    "created_by" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT now(),

    CONSTRAINT "schedules_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "api_keys" (
    "id" UUID NOT NULL,
    "digest" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "role" "role" NOT NULL,
    "created_by" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT now(),
    "revoked_at" TIMESTAMPTZ(3),

    CONSTRAINT "api_keys_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "sessions" (
    "digest" TEXT NOT NULL,
    "key_digest" TEXT NOT NULL,
    "is_link" BOOLEAN NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "sessions_pkey" PRIMARY KEY ("digest")
);

-- CreateTable
CREATE TABLE "demo_entries" (
    "key" TEXT NOT NULL,
    "seq" BIGSERIAL NOT NULL,
    "entry" JSON NOT NULL,

    CONSTRAINT "demo_entries_pkey" PRIMARY KEY ("key")
);

-- CreateIndex
CREATE UNIQUE INDEX "threads_key_digest_key" ON "threads"("key_digest");

-- CreateIndex
CREATE INDEX "threads_between" ON "threads"("id") WHERE (is_between);

-- CreateIndex
CREATE INDEX "threads_forked_from_idx" ON "threads"("forked_from") WHERE (forked_from IS NOT NULL);

-- CreateIndex
CREATE INDEX "threads_tenant_created_at_idx" ON "threads"("tenant", "created_at");

-- CreateIndex
CREATE INDEX "threads_tenant_user_id_idx" ON "threads"("tenant", "user_id") WHERE (user_id IS NOT NULL);

-- CreateIndex
CREATE INDEX "runs_tenant_id_idx" ON "runs"("tenant", "id");

-- CreateIndex
CREATE INDEX "runs_tenant_user_id_id_idx" ON "runs"("tenant", "user_id", "id") WHERE (user_id IS NOT NULL);

-- CreateIndex
CREATE INDEX "runs_tenant_status_id_idx" ON "runs"("tenant", "status", "id");

-- CreateIndex
CREATE INDEX "runs_ended" ON "runs"("tenant", "finished_at", "created_at", "status") WHERE (finished_at IS NOT NULL AND NOT is_post);

-- CreateIndex
CREATE INDEX "runs_parent_thread_id_idx" ON "runs"("parent_thread_id") WHERE (parent_thread_id IS NOT NULL);

-- CreateIndex
CREATE UNIQUE INDEX "runs_thread_id_turn_key" ON "runs"("thread_id", "turn");

-- CreateIndex
CREATE INDEX "submissions_run_id_idx" ON "submissions"("run_id");

-- CreateIndex
CREATE INDEX "steps_due_at_idx" ON "steps"("due_at") WHERE (due_at IS NOT NULL);

-- CreateIndex
CREATE INDEX "steps_in_line" ON "steps"("line", "status", "priority" DESC, "id") WHERE (line IS NOT NULL AND status IN ('ready', 'delayed'));

-- CreateIndex
CREATE INDEX "steps_stranded" ON "steps"("id") WHERE (status = 'stranded');

-- CreateIndex
CREATE UNIQUE INDEX "steps_run_id_round_position_key" ON "steps"("run_id", "round", "position");

-- CreateIndex
CREATE INDEX "calls_step_id_idx" ON "calls"("step_id");

-- CreateIndex
CREATE INDEX "calls_run_id_idx" ON "calls"("run_id");

-- CreateIndex
CREATE INDEX "calls_effects" ON "calls"("tenant", "id") WHERE (effect IS NOT NULL);

-- CreateIndex
CREATE INDEX "calls_spending" ON "calls"("tenant", "finished_at", "agent", "node", "name", "input_tokens", "output_tokens", "cost_usd") WHERE (kind = 'model' AND finished_at IS NOT NULL AND (status = 'succeeded' OR input_tokens IS NOT NULL));

-- CreateIndex
CREATE INDEX "calls_unknown" ON "calls"("id") WHERE (status = 'unknown');

-- CreateIndex
CREATE INDEX "approvals_tenant_status_id_idx" ON "approvals"("tenant", "status", "id");

-- CreateIndex
CREATE INDEX "approvals_run_id_idx" ON "approvals"("run_id");

-- CreateIndex
CREATE INDEX "approvals_call_id_idx" ON "approvals"("call_id");

-- CreateIndex
CREATE INDEX "approvals_expires_at_idx" ON "approvals"("expires_at") WHERE (status = 'pending');

-- CreateIndex
CREATE INDEX "approvals_remind_at_idx" ON "approvals"("remind_at") WHERE (status = 'pending');

-- CreateIndex
CREATE INDEX "approvals_escalate_at_idx" ON "approvals"("escalate_at") WHERE (status = 'pending');

-- CreateIndex
CREATE INDEX "handoffs_thread_id_id_idx" ON "handoffs"("thread_id", "id");

-- CreateIndex
CREATE INDEX "handoffs_tenant_id_idx" ON "handoffs"("tenant", "id");

-- CreateIndex
CREATE UNIQUE INDEX "handoffs_open" ON "handoffs"("thread_id") WHERE (released_at IS NULL);

-- CreateIndex
CREATE INDEX "cache_entries_family_expires_at_idx" ON "cache_entries"("family", "expires_at") WHERE (family IS NOT NULL);

-- CreateIndex
CREATE INDEX "cache_entries_thread_id_idx" ON "cache_entries"("thread_id");

-- CreateIndex
CREATE INDEX "cache_entries_expires_at_idx" ON "cache_entries"("expires_at");

-- CreateIndex
CREATE UNIQUE INDEX "memories_key_key" ON "memories"("key");

-- CreateIndex
CREATE INDEX "memories_tenant_id_idx" ON "memories"("tenant", "id");

-- CreateIndex
CREATE INDEX "memories_tenant_user_id_id_idx" ON "memories"("tenant", "user_id", "id");

-- CreateIndex
CREATE INDEX "memories_facts" ON "memories"("owner", "name") WHERE (name IS NOT NULL);

-- CreateIndex
CREATE INDEX "memories_sketches" ON "memories"("owner", "embedded_by", "id", "sketch", "expires_at");

-- CreateIndex
CREATE INDEX "memories_terms" ON "memories" USING GIN ("terms");

-- CreateIndex
CREATE INDEX "memories_thread_id_idx" ON "memories"("thread_id");

-- CreateIndex
CREATE INDEX "memories_expires_at_idx" ON "memories"("expires_at") WHERE (expires_at IS NOT NULL);

-- CreateIndex
CREATE INDEX "slots_name_state_ticket_idx" ON "slots"("name", "state", "ticket");

-- CreateIndex
CREATE INDEX "slots_step_id_idx" ON "slots"("step_id");

-- CreateIndex
CREATE INDEX "slots_granted" ON "slots"("step_id") WHERE (state = 'granted');

-- CreateIndex
CREATE INDEX "audit_records_run_id_id_idx" ON "audit_records"("run_id", "id");

-- CreateIndex
CREATE INDEX "audit_records_search" ON "audit_records"("tenant", "id", "at", "actor", "action");

-- CreateIndex
CREATE INDEX "audit_records_actors" ON "audit_records"("tenant", "actor", "id") WHERE (action <> 'step.succeeded');

-- CreateIndex
CREATE INDEX "audit_records_erasures" ON "audit_records"("run_id") WHERE (action = 'run.erased');

-- CreateIndex
CREATE INDEX "webhooks_tenant_id_idx" ON "webhooks"("tenant", "id");

-- CreateIndex
CREATE INDEX "deliveries_webhook_id_id_idx" ON "deliveries"("webhook_id", "id");

-- CreateIndex
CREATE INDEX "deliveries_webhook_id_due_at_idx" ON "deliveries"("webhook_id", "due_at") WHERE (due_at IS NOT NULL);

-- CreateIndex
CREATE INDEX "deliveries_run_id_idx" ON "deliveries"("run_id");

-- CreateIndex
CREATE UNIQUE INDEX "deliveries_webhook_id_record_id_key" ON "deliveries"("webhook_id", "record_id");

-- CreateIndex
CREATE INDEX "schedules_tenant_id_idx" ON "schedules"("tenant", "id");

-- CreateIndex
CREATE INDEX "schedules_due_at_idx" ON "schedules"("due_at") WHERE (due_at IS NOT NULL);

-- CreateIndex
CREATE UNIQUE INDEX "api_keys_digest_key" ON "api_keys"("digest");

-- AddForeignKey
ALTER TABLE "checkpoints" ADD CONSTRAINT "checkpoints_thread_id_fkey" FOREIGN KEY ("thread_id") REFERENCES "threads"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "runs" ADD CONSTRAINT "runs_thread_id_fkey" FOREIGN KEY ("thread_id") REFERENCES "threads"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "submissions" ADD CONSTRAINT "submissions_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "steps" ADD CONSTRAINT "steps_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "calls" ADD CONSTRAINT "calls_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "calls" ADD CONSTRAINT "calls_step_id_fkey" FOREIGN KEY ("step_id") REFERENCES "steps"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "approvals" ADD CONSTRAINT "approvals_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "approvals" ADD CONSTRAINT "approvals_call_id_fkey" FOREIGN KEY ("call_id") REFERENCES "calls"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "decisions" ADD CONSTRAINT "decisions_approval_id_fkey" FOREIGN KEY ("approval_id") REFERENCES "approvals"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "handoffs" ADD CONSTRAINT "handoffs_thread_id_fkey" FOREIGN KEY ("thread_id") REFERENCES "threads"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "cache_entries" ADD CONSTRAINT "cache_entries_thread_id_fkey" FOREIGN KEY ("thread_id") REFERENCES "threads"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "memories" ADD CONSTRAINT "memories_thread_id_fkey" FOREIGN KEY ("thread_id") REFERENCES "threads"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "slots" ADD CONSTRAINT "slots_step_id_fkey" FOREIGN KEY ("step_id") REFERENCES "steps"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "deliveries" ADD CONSTRAINT "deliveries_webhook_id_fkey" FOREIGN KEY ("webhook_id") REFERENCES "webhooks"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- Hand-written
ALTER TABLE "threads" ADD CONSTRAINT "threads_active_turn_given" CHECK ("active_turn" <= "turns");
ALTER TABLE "runs" ADD CONSTRAINT "runs_finished_when_ended"
  CHECK (("finished_at" IS NOT NULL) = ("status" IN ('succeeded', 'failed', 'cancelled')));
ALTER TABLE "steps" ADD CONSTRAINT "steps_ready_are_swept" CHECK ("status" <> 'ready' OR "due_at" IS NOT NULL);
ALTER TABLE "steps" ADD CONSTRAINT "steps_claimed_are_ready" CHECK (NOT "is_claimed" OR ("status" = 'ready' AND "token" IS NOT NULL));
ALTER TABLE "calls" ADD CONSTRAINT "calls_unknown_are_effects" CHECK ("status" <> 'unknown' OR "effect" IS NOT NULL);
ALTER TABLE "approvals" ADD CONSTRAINT "approvals_settled_once" CHECK (("settled_at" IS NULL) = ("status" = 'pending'));
ALTER TABLE "deliveries" ADD CONSTRAINT "deliveries_pending_are_due" CHECK (("due_at" IS NOT NULL) = ("status" = 'pending'));
-- Vectors do not compress, and are kept out of the rows that a text search reads. ANALYZE would count their every value.
ALTER TABLE "memories" ALTER COLUMN "embedding" SET STORAGE EXTERNAL, ALTER COLUMN "embedding" SET STATISTICS 0;
ALTER TABLE "cache_entries" ALTER COLUMN "embedding" SET STORAGE EXTERNAL, ALTER COLUMN "embedding" SET STATISTICS 0;
-- Else every term of every search reads through all the entries that wait to be merged in.
ALTER INDEX "memories_terms" SET (fastupdate = off);
