// Shopify publishes its Admin schema inside this package. Only that file is taken: the package's dependencies are huge.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { buildClientSchema, type GraphQLSchema } from 'graphql';
import { packagePath } from '../../runtime/package.ts';

const RELEASE = '1.16.0';

export function publishedSchema(apiVersion: string): GraphQLSchema {
  const cwd = packagePath('node_modules/.cache/holdpoint');
  const tarball = `shopify-dev-mcp-${RELEASE}.tgz`;
  mkdirSync(cwd, { recursive: true });
  if (!existsSync(join(cwd, tarball)))
    execFileSync('npm', ['pack', '--silent', `@shopify/dev-mcp@${RELEASE}`], { cwd });
  const file = `package/dist/data/admin_${apiVersion}.json.gz`;
  const zipped = execFileSync('tar', ['-xzOf', tarball, file], { cwd, maxBuffer: Infinity });
  return buildClientSchema(JSON.parse(gunzipSync(zipped).toString()).data, { assumeValid: true });
}
