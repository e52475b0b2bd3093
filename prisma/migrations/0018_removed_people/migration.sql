-- AlterTable
ALTER TABLE "accounts" ADD COLUMN     "removed_at" TIMESTAMPTZ(3);

-- AlterTable
ALTER TABLE "approvals" ADD COLUMN     "key_makers" TEXT[] DEFAULT ARRAY[]::TEXT[];
