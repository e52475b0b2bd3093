import { ApiError, type Approval, type Decision } from '../../client/index.ts';
import { isSamePerson } from '../../engine/calls/person-names.ts';
import { holdpoint, transport } from '../http/client.ts';
import { isInDoubt } from '../http/keyed-transport.ts';

const read = ({ id }: Approval): Promise<Approval> => transport.get(`/approvals/${id}`);

/** If the answer is lost, the approval itself says whether the change was made. */
async function confirmed(
  write: Promise<Approval>,
  approval: Approval,
  showsIt: (now: Approval) => boolean,
): Promise<Approval> {
  try {
    return await write;
  } catch (error) {
    const isLost = isInDoubt(error) || (error instanceof ApiError && error.code === 'ALREADY_RECEIVED');
    const now = isLost && (await read(approval).catch(() => undefined));
    if (now && showsIt(now)) return now;
    throw error;
  }
}

/** Names the revision that was read, so that the server refuses a decision about any other. */
export function decide(approval: Approval, decision: Decision, me: string): Promise<Approval> {
  const { id, revision } = approval;
  return confirmed(holdpoint.approvals.decide(id, { ...decision, revision }), approval, ({ decisions }) =>
    decisions.some(
      (each) => isSamePerson(each.by, me) && each.decision === decision.decision && each.revision >= revision,
    ),
  );
}

export function takeBack(approval: Approval): Promise<Approval> {
  const write = transport.json<Approval>({ method: 'DELETE', path: `/approvals/${approval.id}/decisions` });
  return confirmed(write, approval, ({ hasDecided }) => !hasDecided);
}

/** Whether its summary is all that there is to know, so that it can be decided with others. */
export function isPlain(approval: Approval): boolean {
  const { mayDecide, summary, required, revision, isFork, isRestored, undoes, laterMessages } = approval;
  const hasWarning = isFork || isRestored || undoes !== null || laterMessages > 0;
  return mayDecide && summary !== null && required === 1 && revision === 1 && !hasWarning;
}
