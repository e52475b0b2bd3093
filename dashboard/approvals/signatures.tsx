import { Box, Group, Text, ThemeIcon } from '@mantine/core';
import { Check, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Approval } from '../../client/index.ts';
import { Section } from '../ui/page.tsx';
import { Time } from '../ui/time.tsx';

export function Signatures({ approval }: { approval: Approval }): ReactNode {
  const { t } = useTranslation();
  const { decisions, signed, required } = approval;
  return (
    <Section title={t('approval.signatures', { signed, required })}>
      {decisions.length === 0 && <Text c="dimmed">{t('approval.unsigned')}</Text>}
      {decisions.map(({ by, decision, revision, comment, at }) => {
        const isVoid = revision !== approval.revision;
        const [color, Icon] = decision === 'approve' ? ['teal', Check] : ['red', X];
        return (
          <Group key={`${revision} ${by}`} gap="xs" wrap="nowrap" align="start">
            <ThemeIcon variant="light" radius="xl" size={20} color={isVoid ? 'gray' : color}>
              <Icon size={13} />
            </ThemeIcon>
            <Box miw={0}>
              <Text className="prose">
                {t(`approval.did.${decision}`, { by })}{' '}
                <Text span c="dimmed">
                  · {isVoid ? t('approval.voided') : <Time at={at} />}
                </Text>
              </Text>
              {comment && (
                <Text c="dimmed" className="prose">
                  {comment}
                </Text>
              )}
            </Box>
          </Group>
        );
      })}
    </Section>
  );
}
