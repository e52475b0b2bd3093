import { Alert } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Verification } from '../../api/types.ts';
import { Copyable } from '../ui/copyable.tsx';
import { formatNumber } from '../ui/format.ts';

export function VerificationResult({ of: { ok, fault, verified, unsealed, head } }: { of: Verification }): ReactNode {
  const { t } = useTranslation();
  return (
    <Alert color={ok ? 'teal' : 'red'} title={t(ok ? 'audit.intact' : 'audit.broken')}>
      {fault?.message ??
        t('audit.checked', { verified: formatNumber(verified), unsealed: formatNumber(unsealed.count) })}
      {ok && head && <Copyable text={head} />}
    </Alert>
  );
}
