-- A gate implies an effect, so a gated call of a step that can still run must not be sent again.
UPDATE "calls" c SET "effect" = 'at-most-once'
FROM "steps" s
WHERE s."id" = c."step_id" AND s."status" <> 'succeeded' AND c."effect" IS NULL
  AND EXISTS (SELECT FROM "approvals" WHERE "call_id" = c."id");

-- Only the effects of steps that can still run are filled in. The rest are read from their approvals.
UPDATE "calls" c
SET "sent_args" = coalesce((SELECT "args" FROM "approvals" WHERE "call_id" = c."id" ORDER BY "id" DESC LIMIT 1), c."args")
FROM "steps" s
WHERE s."id" = c."step_id" AND s."status" <> 'succeeded' AND c."effect" IS NOT NULL AND c."status" <> 'pending' AND c."attempts" > 0;

-- A lock's name no longer holds its tool's.
UPDATE "slots" SET "name" = 'lock:' || substring("name" FROM '[^:]*$') WHERE "is_lock";
