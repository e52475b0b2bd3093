import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { settingsSchema } from '../../../cli/boot/settings.ts';

const { services } = parse(readFileSync('docker-compose.yml', 'utf8'), { merge: true });

test.each(['api', 'worker'])('docker-compose.yml passes every setting to the %s', (service) => {
  const dropped = Object.keys(settingsSchema.shape).filter((name) => !(name in services[service].environment));
  // Only the embedded stack has a data folder.
  expect(dropped).toEqual(['HOLDPOINT_DATA_DIR']);
});

test("the Prometheus sample looks up every container of Compose's services", () => {
  const [, sample = ''] = /```yaml\n(rule_files[^`]*)```/.exec(readFileSync('docs/observability.md', 'utf8')) ?? [];
  const port = services.worker.environment.PORT;
  expect(parse(sample).scrape_configs[0].dns_sd_configs).toEqual([{ names: ['api', 'worker'], type: 'A', port }]);
});
