-- CreateTable
CREATE TABLE "receipts" (
    "key_digest" TEXT NOT NULL,
    "tenant" TEXT NOT NULL,
    "body_digest" TEXT NOT NULL,
    "attempt" UUID NOT NULL,
    "answer" TEXT,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "receipts_pkey" PRIMARY KEY ("key_digest")
);

-- CreateIndex
CREATE INDEX "receipts_expires_at_idx" ON "receipts"("expires_at");
