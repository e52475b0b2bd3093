import { perRun, z, type StateOf, type UpdateOf } from 'holdpoint';
import { Client, ClientId, Headlines, Outcome } from './crm.ts';
import { Action } from './rules.ts';
import { TEMPLATES } from './templates.ts';

export const fields = {
  clientId: ClientId,
  /** It outlives the run, for a day when no source of news answers. */
  lastNews: z.object({ clientId: ClientId, headlines: Headlines }).nullable().default(null),
  /** It outlives the run too, because the CRM may never have been told of the email. */
  lastEmail: z.object({ clientId: ClientId, at: z.iso.datetime() }).nullable().default(null),

  client: perRun(Client.nullable().default(null)),
  headlines: perRun(Headlines.default([])),
  newsSource: perRun(z.enum(['live', 'crm', 'earlier', 'none']).default('none')),
  action: perRun(Action.nullable().default(null)),
  /** The headline that the email mentions. */
  mention: perRun(z.string().nullable().default(null)),
  emails: perRun(z.array(z.object({ template: z.enum(TEMPLATES), sentAt: z.iso.datetime() })).default([])),
  outcome: perRun(
    z
      .enum([...Outcome.options, 'not_found'])
      .nullable()
      .default(null),
  ),
  /** Why, or what the client wrote. */
  note: perRun(z.string().default('')),
};

export type State = StateOf<typeof fields>;
export type Update = UpdateOf<typeof fields>;
