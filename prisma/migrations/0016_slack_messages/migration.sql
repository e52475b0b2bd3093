-- CreateTable
CREATE TABLE "slack_messages" (
    "channel" TEXT NOT NULL,
    "ts" TEXT NOT NULL,
    "run_id" UUID,
    "subject_id" UUID NOT NULL,
    "delivery_id" UUID,

    CONSTRAINT "slack_messages_pkey" PRIMARY KEY ("channel","ts")
);

-- CreateIndex
CREATE INDEX "slack_messages_run_id_idx" ON "slack_messages"("run_id");

-- AddForeignKey
ALTER TABLE "slack_messages" ADD CONSTRAINT "slack_messages_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE SET NULL ON UPDATE CASCADE;
