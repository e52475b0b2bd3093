/** Renews the leases that the main thread sends it, over a connection of its own. It answers only to report a failure. */
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../graph/errors.ts';
import { withPostgres } from '../../runtime/backends/postgres-url.ts';
import { directTo } from '../../runtime/backends/prepared-statements.ts';
import { answerDeadlineMs } from '../../runtime/db/deadlines.ts';
import { renewClaims, type Fence } from '../../runtime/steps/claims.ts';
import type { KeeperData } from './lease-keeper.ts';

const { databaseUrl, leaseMs } = workerData as KeeperData;
let renewing: Promise<unknown> | undefined;

// They are sent again for as long as that thread is blocked, so those that come during a renewal can be dropped.
parentPort?.on('message', (claims: Fence[]) => {
  renewing ??= withPostgres(
    databaseUrl,
    (client) => renewClaims({ sql: directTo(client), leaseMs }, claims),
    answerDeadlineMs(leaseMs),
  )
    .catch((error: unknown) => parentPort?.postMessage(messageOf(error)))
    .finally(() => (renewing = undefined));
});
