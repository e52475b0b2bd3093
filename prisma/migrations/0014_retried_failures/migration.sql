-- AlterTable
ALTER TABLE "deliveries" ADD COLUMN     "resent_after" INTEGER NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "steps" ADD COLUMN     "pauses" TIMESTAMPTZ(3)[],
ADD COLUMN     "tries" JSON;

-- CreateTable
CREATE TABLE "retried_failures" (
    "run_id" UUID NOT NULL,
    "failed_at" TIMESTAMPTZ(3) NOT NULL,
    "tenant" TEXT NOT NULL,

    CONSTRAINT "retried_failures_pkey" PRIMARY KEY ("run_id","failed_at")
);

-- CreateIndex
CREATE INDEX "retried_failures_tenant_failed_at_idx" ON "retried_failures"("tenant", "failed_at");

-- AddForeignKey
ALTER TABLE "retried_failures" ADD CONSTRAINT "retried_failures_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;
