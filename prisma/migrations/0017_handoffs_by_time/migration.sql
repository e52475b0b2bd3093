-- DropIndex
DROP INDEX "handoffs_tenant_id_idx";

-- CreateIndex
CREATE INDEX "handoffs_tenant_created_at_id_idx" ON "handoffs"("tenant", "created_at", "id");
