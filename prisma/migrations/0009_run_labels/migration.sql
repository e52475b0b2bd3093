-- Stored runs can be found by their metadata too. No text can hold NUL or half a surrogate pair, so those are left out.
INSERT INTO "run_labels" ("label", "run_id")
SELECT left(encode(sha256(convert_to(json_build_array("tenant", field.key, field.value)::text, 'UTF8')), 'hex'), 32)::uuid, "id"
FROM "runs", json_each_text(regexp_replace("metadata"::text, '(\\\\)|\\u0000|\\ud[89a-f][0-9a-f]{2}', '\1', 'g')::json) AS field
WHERE "metadata"::text <> '{}' AND field.value IS NOT NULL ON CONFLICT DO NOTHING;
