import { Alert, Button, Group, Text, TextInput } from '@mantine/core';
import { useDebouncedValue, useDisclosure, useInputState } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useNavigate } from 'react-router';
import type { Erasure, ErasurePreview } from '../../api/types.ts';
import { hasStatus, transport } from '../http/client.ts';
import { useResource } from '../http/use-resource.ts';
import { useMay } from '../shell/session.ts';
import { Dialog } from '../ui/dialog.tsx';
import { notify } from '../ui/failure.tsx';
import { formatNumber } from '../ui/format.ts';
import { Loaded } from '../ui/loaded.tsx';
import { RunLink } from '../ui/run-link.tsx';
import { Facts } from '../ui/values.tsx';

const COUNTS = [
  'threads',
  'runs',
  'liveRuns',
  'approvals',
  'payments',
  'memories',
  'schedules',
  'auditRecords',
  'keptThreads',
] as const;

interface Props {
  of: 'users' | 'threads';
  /** A user's can be changed in the dialog. */
  id: string | undefined;
}

export function EraseButton(props: Props): ReactNode {
  const { t } = useTranslation();
  const [isOpen, { open, close }] = useDisclosure();
  if (!useMay('administer')) return null;
  return (
    <>
      <Button variant="default" size="xs" onClick={open}>
        {t(`erase.${props.of}`)}
      </Button>
      {isOpen && <EraseDialog {...props} onClose={close} />}
    </>
  );
}

function EraseDialog({ of, id: given = '', onClose }: Props & { onClose: () => void }): ReactNode {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const [typed, setTyped] = useInputState(given);
  const [id] = useDebouncedValue(typed, 300);
  const path = `/${of}/${encodeURIComponent(id)}`;
  const preview = useResource<ErasurePreview>(id && `${path}/erasure`);
  // Only what has just been previewed can be erased.
  const isPreviewed = id === typed && preview.isSuccess && preview.isFetchedAfterMount;

  function done({ threadIds }: Erasure): void {
    notify(t('erase.done', { threads: threadIds.length }));
    // What was searched for may be the customer's name.
    void navigate('/search', { replace: true });
  }

  return (
    <Dialog
      title={t(`erase.${of}`)}
      verb={t('erase.verb')}
      action={() => transport.json<Erasure>({ method: 'DELETE', path })}
      onDone={done}
      onClose={onClose}
      isDisabled={!isPreviewed || preview.data.blockingRunIds.length > 0}
      isDestructive
    >
      {of === 'users' && <TextInput label={t('erase.userId')} data-autofocus value={typed} onChange={setTyped} />}
      {hasStatus(preview.error, 404) ? (
        <Text c="dimmed">{t('erase.unknown')}</Text>
      ) : (
        id && <Loaded query={preview}>{(counts) => <Preview counts={counts} />}</Loaded>
      )}
    </Dialog>
  );
}

function Preview({ counts }: { counts: ErasurePreview }): ReactNode {
  const { t } = useTranslation();
  return (
    <>
      <Facts of={COUNTS.map((name) => [t(`erase.counts.${name}`), counts[name] > 0 && formatNumber(counts[name])])} />
      <Text>{t('erase.hint')}</Text>
      {counts.blockingRunIds.length > 0 && (
        <Alert color="yellow">
          {t('erase.blocked')}
          <Group gap="xs">
            {counts.blockingRunIds.map((id) => (
              <RunLink key={id} id={id} />
            ))}
          </Group>
        </Alert>
      )}
    </>
  );
}
