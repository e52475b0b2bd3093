import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { pino } from 'pino';
import { openBackend } from '../../cli/boot/open-backend.ts';
import { readSettings } from '../../cli/boot/settings.ts';
import { recordTextsBetween, sealsBetween } from '../../runtime/audit/chain-rows.ts';
import { FIRST_LINK, markOf, nextLink } from '../../runtime/audit/chain.ts';
import { Sealer } from '../../runtime/audit/seal.ts';
import { verifyAudit, type VerifyOptions, type Verification } from '../../runtime/audit/verify.ts';
import type { Backend } from '../../runtime/backends/backend.ts';
import type { Sql } from '../../runtime/db/database.ts';
import { isOnServers, newStorage, type Storage } from '../support/storage.ts';

const SECRET = 'the first secret';
const RUN = '00000000-0000-7000-8000-000000000001';
let storage: Storage;
let backend: Backend;

beforeAll(async () => {
  storage = await newStorage();
  backend = await openBackend(readSettings(storage.env), pino({ level: 'silent' }));
});
afterAll(async () => {
  await backend.close();
  await storage.remove();
});

const sealerWith = (secret?: string) => new Sealer(backend.db, secret, (work) => backend.db.$transaction(work));
const verify = (trust: Partial<VerifyOptions> = {}, sql: Sql = backend.db) =>
  verifyAudit(sql, { secret: SECRET, ...trust });

function record(count: number, sql: Sql = backend.db) {
  return sql.$executeRaw`
    INSERT INTO audit_records (tenant, run_id, actor, action, detail)
    SELECT 'default', ${RUN}::uuid, 'person:ann', 'approval.approved', json_build_object('amount', n)
    FROM generate_series(1, ${count}::int) AS n`;
}

/** Seals of these sizes, in an empty trail. */
async function newChain(secret: string | undefined, ...sizes: number[]) {
  await backend.db.$executeRaw`TRUNCATE audit_records, audit_seals RESTART IDENTITY`;
  for (const size of sizes) {
    await record(size);
    await sealerWith(secret).seal();
  }
}

/** Verifies what the tampering leaves, and then undoes it. */
async function verifyAfter(tamper: string[] | ((sql: Sql) => Promise<unknown>), trust?: Partial<VerifyOptions>) {
  let result: Verification | undefined;
  const undo = new Error('undo');
  const attempt = backend.db.$transaction(
    async (sql) => {
      if (Array.isArray(tamper)) for (const statement of tamper) await sql.$executeRawUnsafe(statement);
      else await tamper(sql);
      result = await verify(trust, sql);
      throw undo;
    },
    { timeout: 30_000 },
  );
  await expect(attempt).rejects.toBe(undo);
  return result as Verification;
}

/** What someone with the database and the source, but not the secret, can do. */
async function editAndRehash(sql: Sql) {
  await sql.$executeRaw`UPDATE audit_records SET actor = 'person:bob' WHERE id = 6`;
  let hash = FIRST_LINK;
  for (const { start, recordIds } of await sealsBetween(sql, 0, 100, 100)) {
    const lines = await recordTextsBetween(sql, start, start + recordIds.length, 100);
    const marks = lines.map(({ text }) => markOf((hash = nextLink(hash, text)))).join('');
    await sql.auditSeal.update({ where: { start }, data: { hash, marks: Buffer.from(marks, 'hex') } });
  }
}

describe('a chain of three seals of four records', () => {
  let head: string;
  beforeAll(async () => {
    await newChain(SECRET, 4, 4, 4);
    head = (await verify()).head as string;
  });

  test('verifies, and gives a head', async () => {
    expect(await verify({ head })).toEqual({
      ok: true,
      fault: null,
      verified: 12,
      erased: 0,
      head: expect.stringMatching(/^12:[\da-f]{64}$/),
      signedFrom: '1',
      unsealed: { count: 0, since: null },
    });
  });

  test.each([
    `detail = '{"amount" : 200}'`,
    'detail = NULL',
    `actor = 'person:bob'`,
    `action = 'approval.rejected'`,
    `tenant = 'other'`,
    `at = at + interval '1 millisecond'`,
    'run_id = NULL',
    'step_id = run_id',
    'salt = gen_random_uuid()',
  ])('names the first record that was edited with %s', async (change) => {
    const result = await verifyAfter([`UPDATE audit_records SET ${change} WHERE id IN (6, 10)`]);
    expect(result).toMatchObject({ ok: false, fault: { kind: 'edited', recordId: '6' }, verified: 5, head: null });
  });

  test.each([1, 4, 5, 12])('names record %i when it is removed', async (id) => {
    const { fault } = await verifyAfter([`DELETE FROM audit_records WHERE id = ${id}`]);
    expect(fault).toMatchObject({ kind: 'removed', recordId: String(id) });
  });

  test('names the first of two records that changed places', async () => {
    const { fault } = await verifyAfter([
      'UPDATE audit_records SET id = -id WHERE id IN (3, 7)',
      'UPDATE audit_records SET id = 10 + id WHERE id < 0',
    ]);
    expect(fault).toMatchObject({ recordId: '3', message: expect.stringContaining('changed places') });
  });

  test('names a record that was put before all others', async () => {
    const forged = `INSERT INTO audit_records (id, tenant, actor, action) VALUES (0, 'default', 'system', 'run.erased')`;
    expect((await verifyAfter([forged])).fault).toMatchObject({ kind: 'inserted', recordId: '0' });
  });

  test('says where a seal was removed together with its records', async () => {
    const { fault } = await verifyAfter([
      'DELETE FROM audit_records WHERE id BETWEEN 5 AND 8',
      'DELETE FROM audit_seals WHERE start = 4',
    ]);
    expect(fault).toMatchObject({ kind: 'removed', message: expect.stringContaining('after record 4') });
  });

  test('refuses content that was dropped with no erasure on the record', async () => {
    const { fault } = await verifyAfter([
      `UPDATE audit_records SET salt = NULL, detail = NULL,
         digest = sha256(uuid_send(salt) || convert_to(to_json(actor)::text || detail::text, 'UTF8')) WHERE id = 6`,
    ]);
    expect(fault).toMatchObject({ recordId: '6', message: expect.stringContaining('no erasure accounts for it') });
  });

  test('shows the loss of the newest seals only against a kept head', async () => {
    const cut = ['DELETE FROM audit_records WHERE id > 8', 'DELETE FROM audit_seals WHERE start = 8'];
    expect(await verifyAfter(cut)).toMatchObject({ ok: true, verified: 8 });
    expect((await verifyAfter(cut, { head })).fault).toMatchObject({
      kind: 'head',
      message: expect.stringContaining('those after record 8 were removed'),
    });
  });

  test('shows a chain that was hashed anew without the secret', async () => {
    expect((await verifyAfter(editAndRehash)).fault).toMatchObject({ kind: 'signature', recordId: '5' });
    expect((await verifyAfter(editAndRehash, { head })).fault).toMatchObject({ kind: 'head' });
    expect((await verifyAfter(['UPDATE audit_seals SET signature = NULL'])).fault).toMatchObject({ kind: 'signature' });
  });

  test.each([undefined, 'another secret'])('does not pass with the secret %s', async (secret) => {
    expect((await verify({ secret })).fault?.message).toContain('HOLDPOINT_AUDIT_SECRET');
  });

  test('reports the tail, and still holds an earlier head once it is sealed', async () => {
    await record(3);
    expect(await verify()).toMatchObject({ ok: true, head, unsealed: { count: 3, since: expect.any(String) } });
    await sealerWith(SECRET).seal();
    expect(await verify({ head })).toMatchObject({ ok: true, verified: 15, unsealed: { count: 0 } });
  });
});

test('hashes a record in the one form that kept heads depend on', async () => {
  await newChain(undefined);
  await backend.db.$executeRaw`
    INSERT INTO audit_records (at, tenant, run_id, actor, action, detail, salt)
    VALUES ('2027-01-01T00:00:00.123Z', 'default', ${RUN}::uuid, 'person:Zoë', 'approval.approved', '{"a":"\\u0000"}', ${RUN}::uuid)`;
  await sealerWith().seal();
  expect((await verify({ secret: undefined })).head).toBe(
    '1:596b0eb7457e342328cc1fc0620be1a809b40cb9209d7c1ac92ec19c1bb672f1',
  );
});

test('names a record that was put where a rollback left an id free', async () => {
  await newChain(SECRET, 2);
  await verifyAfter((sql) => record(1, sql));
  await record(2);
  await sealerWith(SECRET).seal();
  expect(await verify()).toMatchObject({ ok: true, verified: 4 });
  const forged = `INSERT INTO audit_records (id, tenant, actor, action) VALUES (3, 'default', 'person:ann', 'key.revoked')`;
  expect((await verifyAfter([forged])).fault).toMatchObject({ kind: 'inserted', recordId: '3' });
});

test('makes one chain when several sealers race through a backlog', async () => {
  await newChain(SECRET);
  await record(4500);
  const drain = async (sealer: Sealer) => {
    while (await sealer.seal());
  };
  await Promise.all([1, 2, 3].map(() => drain(sealerWith(SECRET))));
  expect(await verify()).toMatchObject({ ok: true, verified: 4500, unsealed: { count: 0 } });
});

// The embedded database has one connection, so its records commit in order.
(isOnServers ? test : test.skip)('waits for a lower id that commits late', async () => {
  await newChain(SECRET, 1);
  const sealer = sealerWith(SECRET);
  await backend.db.$transaction(
    async (slow) => {
      await record(1, slow);
      await record(1);
      await sealer.seal();
      expect(await verify()).toMatchObject({ verified: 1, unsealed: { count: 1 } });
    },
    { timeout: 30_000 },
  );
  await sealer.seal();
  expect(await verify()).toMatchObject({ ok: true, verified: 3 });
});

describe('the secret', () => {
  test('can be set late, and then stops a sealer that lacks it', async () => {
    await newChain(undefined, 4, 4);
    const unkeyed = sealerWith();
    await unkeyed.open();
    await sealerWith(SECRET).open();
    expect(await verify()).toMatchObject({ ok: true, verified: 9, signedFrom: '9' });
    expect((await verifyAfter(editAndRehash)).fault).toMatchObject({ kind: 'signature' });
    await record(1);
    await expect(unkeyed.seal()).rejects.toThrow('Give every process the same secret');
  });

  test('is changed only on purpose', async () => {
    await newChain(SECRET, 4);
    const { head } = await verify();
    await expect(sealerWith('new').open()).rejects.toThrow('holdpoint audit rekey');
    await sealerWith('new').rekey();
    expect(await verify({ secret: 'new', head: head as string })).toMatchObject({ ok: true, signedFrom: '5' });
    expect((await verify()).fault).toMatchObject({ kind: 'signature', recordId: '5' });
  });

  test('is not lent by a running sealer to a chain that was rewritten under it', async () => {
    await newChain(SECRET, 4, 4);
    const sealer = sealerWith(SECRET);
    await sealer.open();
    await editAndRehash(backend.db);
    await backend.db.$executeRaw`UPDATE audit_seals SET signature = NULL`;
    await record(1);
    await expect(sealer.seal()).rejects.toThrow('does not match HOLDPOINT_AUDIT_SECRET');
  });
});
