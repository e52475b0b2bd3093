import type { Route } from '../route.ts';
import { agentRoutes } from './agents.ts';
import { allowanceRoutes } from './allowances.ts';
import { approvalRoutes } from './approvals.ts';
import { auditRoutes } from './audit.ts';
import { breakerRoutes } from './breakers.ts';
import { callRoutes } from './calls.ts';
import { eventRoute } from './events.ts';
import { handoffRoutes } from './handoffs.ts';
import { keyRoutes } from './keys.ts';
import { ledgerRoutes } from './ledger.ts';
import { meRoute, type Installation } from './me.ts';
import { memoryRoutes } from './memories.ts';
import { metricsRoute } from './metrics.ts';
import { overviewRoutes } from './overview.ts';
import { peopleRoutes } from './people.ts';
import { runMatchRoutes } from './run-matches.ts';
import { runStreamRoute } from './run-stream.ts';
import { runRoutes } from './runs.ts';
import { scheduleRoutes } from './schedules.ts';
import { threadStreamRoute } from './thread-stream.ts';
import { threadRoutes } from './threads.ts';
import { toolRoutes } from './tools.ts';
import { webhookRoutes } from './webhooks.ts';

export function allRoutes(installation: Installation): Route[] {
  return [
    ...runMatchRoutes,
    ...runRoutes,
    runStreamRoute,
    eventRoute,
    ...toolRoutes,
    ...threadRoutes,
    threadStreamRoute,
    ...memoryRoutes,
    ...approvalRoutes,
    ...callRoutes,
    ...ledgerRoutes,
    ...allowanceRoutes,
    ...handoffRoutes,
    ...auditRoutes,
    ...overviewRoutes,
    ...scheduleRoutes,
    ...webhookRoutes,
    ...breakerRoutes,
    ...keyRoutes,
    ...peopleRoutes,
    ...agentRoutes,
    meRoute(installation),
    metricsRoute('api'),
  ];
}
