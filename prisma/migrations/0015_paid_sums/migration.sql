-- AlterTable
ALTER TABLE "calls" ADD COLUMN     "paid" BIGINT;
