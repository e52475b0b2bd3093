import { ApiError, type Approval, type Decision } from '../../client/index.ts';
import { holdpoint, transport } from '../http/client.ts';
import { isInDoubt, releaseKey } from '../http/keyed-transport.ts';
import { useFollowed } from './followed-outcomes.tsx';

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
    if (!now || !showsIt(now)) throw error;
    releaseKey(`/approvals/${approval.id}`);
    return now;
  }
}

/** Each decision names the revision and the messages that were read, so that the server refuses it if there is more. */
export function useDecide(): (approval: Approval, decision: Decision) => Promise<void> {
  const { follow } = useFollowed();
  return async (approval, decision) => {
    const { id, revision, laterMessages } = approval;
    const write = holdpoint.approvals.decide(id, { ...decision, revision, laterMessages });
    const isRejection = decision.decision === 'reject';
    const after = await confirmed(
      write,
      approval,
      (now) => now.hasDecided && (now.status === 'rejected') === isRejection,
    );
    if (after.status === 'approved') follow(after.id);
  };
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
