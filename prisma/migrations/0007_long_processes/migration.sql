-- AlterTable
ALTER TABLE "calls" ADD COLUMN     "amount" BIGINT,
ADD COLUMN     "by_allowance" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "currency" TEXT,
ADD COLUMN     "sent_at" TIMESTAMPTZ(3),
ADD COLUMN     "undo" JSON,
ADD COLUMN     "undoes" UUID;

-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "is_awaited" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "undo" JSON;

-- CreateTable
CREATE TABLE "allowance_switches" (
    "tenant" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "is_suspended" BOOLEAN NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "allowance_switches_pkey" PRIMARY KEY ("tenant","tool")
);

-- CreateTable
CREATE TABLE "allowance_uses" (
    "call_id" UUID NOT NULL,
    "run_id" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "key_digest" TEXT NOT NULL,
    "key" JSON,
    "currency" TEXT NOT NULL,
    "amount" BIGINT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "allowance_uses_pkey" PRIMARY KEY ("call_id")
);

-- CreateTable
CREATE TABLE "child_cancels" (
    "run_id" UUID NOT NULL,
    "actor" TEXT NOT NULL,

    CONSTRAINT "child_cancels_pkey" PRIMARY KEY ("run_id")
);

-- CreateTable
CREATE TABLE "events" (
    "seq" BIGSERIAL NOT NULL,
    "id" UUID NOT NULL,
    "topic" TEXT,
    "data" JSON,
    "key_digest" TEXT,
    "body_digest" TEXT,
    "received_at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "events_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "restores" (
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "restores_pkey" PRIMARY KEY ("at")
);

-- CreateTable
CREATE TABLE "run_labels" (
    "label" UUID NOT NULL,
    "run_id" UUID NOT NULL,

    CONSTRAINT "run_labels_pkey" PRIMARY KEY ("label","run_id")
);

-- CreateTable
CREATE TABLE "watches" (
    "call_id" UUID NOT NULL,
    "run_id" UUID NOT NULL,
    "topic" TEXT NOT NULL,
    "event_seq" BIGINT,

    CONSTRAINT "watches_pkey" PRIMARY KEY ("call_id")
);

-- CreateIndex
CREATE INDEX "allowance_uses_expires_at_idx" ON "allowance_uses"("expires_at");

-- CreateIndex
CREATE INDEX "allowance_uses_run_id_idx" ON "allowance_uses"("run_id");

-- CreateIndex
CREATE INDEX "allowance_uses_sums" ON "allowance_uses"("tenant", "tool", "key_digest", "currency", "at", "amount");

-- CreateIndex
CREATE UNIQUE INDEX "events_key_digest_key" ON "events"("key_digest");

-- CreateIndex
CREATE INDEX "events_expires_at_idx" ON "events"("expires_at");

-- CreateIndex
CREATE INDEX "events_topic_seq_idx" ON "events"("topic", "seq");

-- CreateIndex
CREATE INDEX "run_labels_run_id_idx" ON "run_labels"("run_id");

-- CreateIndex
CREATE INDEX "watches_run_id_topic_event_seq_idx" ON "watches"("run_id", "topic", "event_seq");

-- CreateIndex
CREATE INDEX "watches_topic_event_seq_idx" ON "watches"("topic", "event_seq");

-- AddForeignKey
ALTER TABLE "run_labels" ADD CONSTRAINT "run_labels_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "watches" ADD CONSTRAINT "watches_call_id_fkey" FOREIGN KEY ("call_id") REFERENCES "calls"("id") ON DELETE CASCADE ON UPDATE CASCADE;
