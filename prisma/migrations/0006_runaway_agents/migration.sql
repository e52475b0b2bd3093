-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "depth" INTEGER NOT NULL DEFAULT 0;

-- CreateTable
CREATE TABLE "paused_agents" (
    "name" TEXT NOT NULL,

    CONSTRAINT "paused_agents_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "tree_cancels" (
    "run_id" UUID NOT NULL,
    "actor" TEXT NOT NULL,

    CONSTRAINT "tree_cancels_pkey" PRIMARY KEY ("run_id")
);
