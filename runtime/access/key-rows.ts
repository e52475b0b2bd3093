import { createHash, randomBytes } from 'node:crypto';
import { v7 as uuid } from 'uuid';
import { audit, type Actor } from '../audit/record.ts';
import { listOf, type RawSql, type Write } from '../db/database.ts';
import type { ApiKey, Prisma, Role } from '../db/generated/client.ts';

export function newSecret(): string {
  return `hp_${randomBytes(32).toString('base64url')}`;
}

/** Secrets are random and long, so a fast hash is enough. */
export function digestOfSecret(secret: string): string {
  return createHash('sha256').update(secret).digest('base64url');
}

export interface NewKey {
  id?: string;
  tenant: string;
  name: string;
  role: Role;
  groups?: string[] | undefined;
  expiresAt?: string | undefined;
  accountId?: string | undefined;
  isOwn?: boolean;
}

export function liveKeys(): Prisma.ApiKeyWhereInput {
  return { revokedAt: null, OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }] };
}

/** Returns the key's secret, which is not stored, or nothing if a key with this id exists. */
export async function createKey(
  write: Write,
  { id = uuid(), ...owner }: NewKey,
  actor: Actor,
): Promise<{ id: string; key: string } | undefined> {
  const key = newSecret();
  const data = { ...owner, id, digest: digestOfSecret(key), createdBy: actor };
  if ((await write.sql.apiKey.createMany({ data, skipDuplicates: true })).count === 0) return undefined;
  await audit(write, {
    tenant: owner.tenant,
    actor,
    action: 'key.created',
    detail: {
      keyId: id,
      name: owner.name,
      role: owner.role,
      groups: owner.groups ?? [],
      expiresAt: owner.expiresAt ?? null,
    },
  });
  return { id, key };
}

export async function revokeKey(write: Write, { id, tenant, name }: ApiKey, actor: Actor): Promise<void> {
  const revoked = await write.sql
    .$executeRaw`UPDATE api_keys SET revoked_at = now() WHERE id = ${id}::uuid AND revoked_at IS NULL`;
  if (revoked === 1) await audit(write, { tenant, actor, action: 'key.revoked', detail: { keyId: id, name } });
}

export function validKeys(
  sql: RawSql,
  digests: string[],
): Promise<Pick<ApiKey, 'digest' | 'id' | 'tenant' | 'name' | 'role' | 'groups' | 'accountId' | 'isOwn'>[]> {
  return sql.$queryRaw`
    SELECT digest, id, tenant, name, role::text, groups /* never null: groups */, account_id AS "accountId", is_own AS "isOwn" FROM api_keys
    WHERE digest = ANY(${listOf(digests, 'text')}) AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())`;
}
