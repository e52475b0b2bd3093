-- CreateTable
CREATE TABLE "run_terms" (
    "run_id" UUID NOT NULL,
    "terms" TEXT[],
    "said" TEXT[],

    CONSTRAINT "run_terms_pkey" PRIMARY KEY ("run_id")
);

-- CreateTable
CREATE TABLE "search_progress" (
    "id" BOOLEAN NOT NULL DEFAULT true,
    "through_id" BIGINT NOT NULL,

    CONSTRAINT "search_progress_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "run_terms_terms_idx" ON "run_terms" USING GIN ("terms");

-- AddForeignKey
ALTER TABLE "run_terms" ADD CONSTRAINT "run_terms_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;
