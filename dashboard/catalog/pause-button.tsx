import { Button, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { transport } from '../http/client.ts';
import { Dialog } from '../ui/dialog.tsx';

type Action = 'pause' | 'resume';

export function PauseButton({ agent, isPaused }: { agent: string; isPaused: boolean }): ReactNode {
  const { t } = useTranslation();
  const [chosen, setChosen] = useState<Action>();
  const offered: Action = isPaused ? 'resume' : 'pause';
  return (
    <>
      <Button variant="default" size="xs" onClick={() => setChosen(offered)}>
        {t(`agents.${offered}`)}
      </Button>
      {chosen && (
        <Dialog
          title={agent}
          verb={t(`agents.${chosen}`)}
          action={() => transport.post(`/agents/${encodeURIComponent(agent)}/${chosen}`)}
          onClose={() => setChosen(undefined)}
          isDestructive={chosen === 'pause'}
        >
          <Text>{t(`agents.${chosen}Hint`)}</Text>
        </Dialog>
      )}
    </>
  );
}
