import { Alert, Button, Text, TextInput } from '@mantine/core';
import { useDisclosure, useInputState } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Verification } from '../../api/types.ts';
import { transport } from '../http/client.ts';
import { Copyable } from '../ui/copyable.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { notifyFailure } from '../ui/failure.tsx';
import { formatNumber } from '../ui/format.ts';

/** A verification reads the whole trail, which takes up to a minute for each million records. */
const VERIFY_MS = 3_600_000;

export interface Verified extends Verification {
  keptHead: string | undefined;
}

async function verify(head?: string): Promise<Verified> {
  const request = { method: 'GET', path: '/audit/verification', query: { head }, timeoutMs: VERIFY_MS } as const;
  return { ...(await transport.json<Verification>(request)), keptHead: head };
}

/** `onResult` is first given nothing, so that an earlier result is not taken for that of a check that fails. */
export function VerifyButtons({ onResult }: { onResult: (result: Verified | undefined) => void }): ReactNode {
  const { t } = useTranslation();
  const [isAsking, { open, close }] = useDisclosure();
  const [typed, setTyped] = useInputState('');
  // A head that was kept on paper or in a message comes back with line breaks.
  const head = typed.replaceAll(/\s/g, '').toLowerCase();

  async function check(kept?: string): Promise<void> {
    onResult(undefined);
    onResult(await verify(kept));
  }
  const whole = useMutation({ mutationFn: () => check(), onError: notifyFailure });

  return (
    <>
      <Button variant="default" size="xs" onClick={open}>
        {t('audit.checkHead')}
      </Button>
      <Button size="xs" loading={whole.isPending} onClick={() => whole.mutate()}>
        {t('audit.verify')}
      </Button>
      {isAsking && (
        <Dialog
          title={t('audit.checkHead')}
          verb={t('audit.check')}
          action={() => check(head)}
          onClose={close}
          isDisabled={!head}
        >
          <TextInput
            label={t('audit.head')}
            description={t('audit.headHint')}
            data-autofocus
            value={typed}
            onChange={setTyped}
          />
        </Dialog>
      )}
    </>
  );
}

export function VerificationResult({
  of: { ok, fault, verified, unsealed, head, keptHead },
}: {
  of: Verified;
}): ReactNode {
  const { t } = useTranslation();
  return (
    <Alert
      color={ok ? 'teal' : 'red'}
      title={t(ok ? 'audit.intact' : fault?.kind === 'head' ? 'audit.headLost' : 'audit.broken')}
    >
      {ok && keptHead && <Text>{t('audit.headHeld')}</Text>}
      {fault?.message ??
        t('audit.checked', { verified: formatNumber(verified), unsealed: formatNumber(unsealed.count) })}{' '}
      {ok && head && (
        <>
          {t('audit.keepHead')}
          <Copyable text={head} />
        </>
      )}
    </Alert>
  );
}
