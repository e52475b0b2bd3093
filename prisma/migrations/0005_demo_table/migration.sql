-- The table now belongs to the demo shop, which makes it when it is first used. One that has rows is left to the demo.
DO $$
BEGIN
  LOCK TABLE "demo_entries";
  IF NOT EXISTS (SELECT FROM "demo_entries") THEN
    DROP TABLE "demo_entries";
  END IF;
END $$;
