-- AlterTable
ALTER TABLE "api_keys" ADD COLUMN     "account_id" UUID,
ADD COLUMN     "is_own" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "sessions" ADD COLUMN     "account_id" UUID,
ALTER COLUMN "key_digest" DROP NOT NULL;

-- CreateTable
CREATE TABLE "accounts" (
    "id" UUID NOT NULL,
    "tenant" TEXT NOT NULL,
    "issuer" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "email" TEXT,
    "role" "role",
    "groups" TEXT[],
    "tokens" TEXT,
    "checked_at" TIMESTAMPTZ(3) NOT NULL,
    "confirmed_at" TIMESTAMPTZ(3) NOT NULL,
    "checking_until" TIMESTAMPTZ(3),
    "signed_in_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "accounts_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "accounts_issuer_subject_key" ON "accounts"("issuer", "subject");

ALTER TABLE "sessions" ADD CONSTRAINT "sessions_have_one_holder" CHECK (("key_digest" IS NULL) <> ("account_id" IS NULL));
