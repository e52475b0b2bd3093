// Opens what each released format stored, and finishes its runs. docs/contributing.md says how a fixture is made.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { ListedRun, Verification } from '../../../api/types.ts';
import { sealed } from '../../support/audit.ts';
import { type HoldpointProcess, startHoldpoint } from '../../support/holdpoint-process.ts';
import { emptyFolderStorage, isOnServers, newStorage, type Storage } from '../../support/storage.ts';
import { readFixture, storedFormats } from './fixture.ts';
import { shiftOf, shiftSql, unshifted } from './move-in-time.ts';
import { type Outside, startOutside } from './outside.ts';
import { SCENARIOS } from './scenarios/index.ts';
import { putFiles, runSql } from './stored-data.ts';

describe.each(storedFormats())('after an upgrade from format %s', (format) => {
  const fixture = readFixture(format, isOnServers ? 'servers' : 'embedded');
  const shiftMs = shiftOf(fixture);
  let storage: Storage;
  let outside: Outside;
  let api: HoldpointProcess;

  beforeAll(async () => {
    outside = await startOutside({ takesWebhooks: true });
    storage = await (isOnServers ? newStorage() : emptyFolderStorage());
    await putFiles(storage, fixture.files);
    await runSql(storage, `${shiftSql(shiftMs)} UPDATE public.webhooks SET url = '${outside.webhookUrl}'`);
    api = await startHoldpoint('start', { ...storage.env, ...outside.env });
  }, 120_000);

  afterAll(async () => {
    await api?.kill();
    await Promise.all([outside?.close(), storage?.remove()]);
  });

  // This comes first, since the scenarios change what it reads. An answer may have gained fields.
  test('every field that the released code showed reads the same', async () => {
    const views: Record<string, unknown> = {};
    for (const [path, stored] of Object.entries(fixture.views)) {
      const view = JSON.stringify(await api.get(path)).replaceAll(outside.webhookUrl, fixture.webhookUrl);
      views[path] = unshifted(JSON.parse(view), stored, shiftMs);
    }
    expect(views).toMatchObject(fixture.views);
  });

  test('a search finds each stored run by its id, and by the words of its input', async () => {
    const find = async (q: string) =>
      (await api.list<ListedRun>(`/v1/runs?q=${encodeURIComponent(q)}`)).map(({ id }) => id);
    const words: string[] = [];
    for (const { id } of await api.list<ListedRun>('/v1/runs')) {
      const word = /"(?:orderId|content)":"([\w ]+)/.exec(JSON.stringify((await api.read(id)).input))?.[1];
      if (word) words.push(word);
      expect(await find(`${id} ${word ?? ''}`)).toContain(id);
    }
    expect(words).not.toEqual([]);
  });

  test.each(Object.keys(fixture.notes))('%s', async (name) => {
    const scenario = SCENARIOS.find((each) => each.name === name);
    if (!scenario) throw new Error('The fixture has this scenario, and scenarios/ no longer does.');
    await scenario.after({ ...outside, api }, fixture.notes[name]);
  });

  test('the audit chain verifies, has grown, and still holds the head that the released code gave', async () => {
    expect((await sealed(api)).head).not.toBe(fixture.auditHead);
    const verification = await api.get<Verification>(`/v1/audit/verification?head=${fixture.auditHead}`);
    expect(verification).toMatchObject({ ok: true, fault: null, signedFrom: '1' });
  });

  test('no error was logged', () => {
    expect(api.output.stdout.split('\n').filter((line) => /"level":(50|60|"error"|"fatal")/.test(line))).toEqual([]);
  });
});
