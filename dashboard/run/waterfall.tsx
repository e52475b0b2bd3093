import { Text } from '@mantine/core';
import { Ban, Check, CirclePause, Clock, Play, X } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Step } from '../../client/index.ts';
import { formatDuration } from '../ui/format.ts';
import { Legend, Panel } from '../ui/panel.tsx';
import { STATUS_COLORS } from '../ui/status.tsx';
import { titleOf } from './step-title.ts';
import { axisOf, PHASES, stretchesOfCall, stretchesOfStep, timeIn, type Stretch } from './timeline.ts';
import classes from './waterfall.module.css';

const ICONS = { queued: Clock, running: Play, waiting: CirclePause, succeeded: Check, failed: X, cancelled: Ban };

interface Props {
  steps: Step[];
  now: number;
  selectedId: string | undefined;
  onSelect: (step: Step) => void;
}

export function Waterfall({ steps, now, selectedId, onSelect }: Props): ReactNode {
  const { t, i18n } = useTranslation();
  // Picking another step must not draw every bar again.
  const rows = useMemo(() => rowsOf(steps, now, (status) => t(`status.${status}`)), [steps, now, t, i18n.language]);
  const phases = PHASES.map((phase) => ({
    label: t(`run.phase.${phase}`),
    swatch: { className: classes.stretch, 'data-phase': phase },
  }));

  return (
    <Panel title={t('run.steps')} aside={<Legend items={phases} />}>
      <div className={classes.rows}>
        {steps.length === 0 && (
          <Text c="dimmed" p="md">
            {t('run.noSteps')}
          </Text>
        )}
        {steps.map((step, index) => (
          <button
            key={step.id}
            type="button"
            className={`choice ${classes.step}`}
            aria-current={step.id === selectedId}
            onClick={() => onSelect(step)}
          >
            {rows[index]}
          </button>
        ))}
      </div>
    </Panel>
  );
}

function rowsOf(steps: Step[], now: number, nameOf: (status: Step['status']) => string): ReactNode[] {
  const timed = steps.map((step) => {
    const end = step.finishedAt ? Date.parse(step.finishedAt) : now;
    const calls = step.calls
      .filter(({ kind }) => kind !== 'once')
      .map((call) => ({ call, stretches: stretchesOfCall(call, end) }));
    return { step, stretches: stretchesOfStep(step, now), calls };
  });
  const axis = axisOf(
    timed.flatMap(({ stretches }) => stretches),
    timed.flatMap(({ calls }) => calls.flatMap(({ stretches }) => stretches)),
  );

  return timed.map(({ step: { id, node, status }, stretches, calls }) => {
    const Icon = ICONS[status];
    return [
      <Bar key={id} stretches={stretches} axis={axis}>
        <Icon
          size={14}
          role="img"
          aria-label={nameOf(status)}
          color={`var(--mantine-color-${STATUS_COLORS[status]}-7)`}
        />
        {titleOf(node)}
      </Bar>,
      ...calls.map(({ call, stretches }) => (
        <Bar key={call.id} stretches={stretches} axis={axis} isCall>
          {call.name}
        </Bar>
      )),
    ];
  });
}

function Bar({
  stretches,
  axis,
  isCall,
  children,
}: {
  stretches: Stretch[];
  axis: Map<number, number>;
  isCall?: boolean;
  children: ReactNode;
}): ReactNode {
  const percent = (time: number): number => 100 * (axis.get(time) ?? 0);
  return (
    <span className={classes.line} data-call={isCall}>
      <span className={classes.name}>{children}</span>
      <span className={classes.track}>
        {stretches.map(({ phase, from, to }) => (
          <span
            key={from}
            className={classes.stretch}
            data-phase={phase}
            style={{ left: `${percent(from)}%`, width: `${percent(to) - percent(from)}%` }}
          />
        ))}
      </span>
      <span className={classes.duration}>{formatDuration(timeIn(stretches))}</span>
    </span>
  );
}
