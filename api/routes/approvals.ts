import { z } from 'zod';
import { extendApproval } from '../../runtime/approvals/deadlines.ts';
import { decideApproval, decisionSchema } from '../../runtime/approvals/decide-approval.ts';
import { takeBackSignature } from '../../runtime/approvals/save-decision.ts';
import { approvalFilterSchema, approvalSchema, listApprovals, readApproval } from '../../runtime/approvals/view.ts';
import { pageOf } from '../../runtime/requests/paging.ts';
import { givenTime } from '../../runtime/requests/shared-schemas.ts';
import { route } from '../route.ts';

export const approvalRoutes = [
  route({
    method: 'get',
    path: '/v1/approvals',
    name: 'listApprovals',
    summary: 'List approvals, newest first, or with `mine` your own queue.',
    needs: 'inspect',
    query: approvalFilterSchema,
    result: pageOf(approvalSchema),
    handle: ({ runtime, caller, query }) => listApprovals(runtime, caller, query),
  }),
  route({
    method: 'get',
    path: '/v1/approvals/:id',
    name: 'getApproval',
    summary: 'Read an approval.',
    needs: 'inspect',
    result: approvalSchema,
    handle: ({ runtime, caller, params }) => readApproval(runtime, caller, params.id),
  }),
  route({
    method: 'post',
    path: '/v1/approvals/:id/decisions',
    name: 'saveDecision',
    summary: 'Approve a call, with or without an edit, or reject it.',
    needs: 'decide',
    actsOn: 'approval',
    body: decisionSchema,
    result: approvalSchema,
    async handle({ runtime, caller, params, body }) {
      await decideApproval(runtime, caller, params.id, body);
      return readApproval(runtime, caller, params.id);
    },
  }),
  route({
    method: 'delete',
    path: '/v1/approvals/:id/decisions',
    name: 'takeBackSignature',
    summary: 'Take back your signature, while the approval is pending.',
    needs: 'decide',
    actsOn: 'approval',
    result: approvalSchema,
    async handle({ runtime, caller, params }) {
      const approval = await readApproval(runtime, caller, params.id);
      await runtime.writer.transaction('upkeep', (write) => takeBackSignature(write, approval, caller));
      return readApproval(runtime, caller, params.id);
    },
  }),
  route({
    method: 'post',
    path: '/v1/approvals/:id/extension',
    name: 'extendApproval',
    summary: 'Move the expiry of a pending approval to a later time.',
    needs: 'administer',
    actsOn: 'approval',
    body: z.strictObject({ expiresAt: givenTime }),
    result: approvalSchema,
    async handle({ runtime, caller, params, body }) {
      const approval = await readApproval(runtime, caller, params.id);
      await runtime.writer.transaction('upkeep', (write) =>
        extendApproval(write, approval, new Date(body.expiresAt), caller.actor),
      );
      return readApproval(runtime, caller, params.id);
    },
  }),
];
