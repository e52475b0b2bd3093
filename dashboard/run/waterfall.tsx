import { Text } from '@mantine/core';
import {
  Ban,
  Check,
  CircleHelp,
  CirclePause,
  Clock,
  CornerDownRight,
  Play,
  Undo2,
  X,
  type LucideIcon,
} from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Step } from '../../client/index.ts';
import { axisOf, PHASES, timeIn, type Stretch } from '../trace/stretches.ts';
import type { Mark, TimedCall, Visit } from '../trace/trace.ts';
import { formatDuration } from '../ui/format.ts';
import { Legend, Panel } from '../ui/panel.tsx';
import { STATUS_COLORS } from '../ui/status.tsx';
import { titleOf } from './step-title.ts';
import type { Progress } from './use-progress.ts';
import classes from './waterfall.module.css';

interface Line {
  name: string;
  /** A call that went as planned has none. */
  mark: Mark | 'unknown' | 'undone' | undefined;
  depth: number;
  stretches: Stretch[];
}

const ICONS: Record<NonNullable<Line['mark']>, LucideIcon> = {
  queued: Clock,
  running: Play,
  waiting: CirclePause,
  succeeded: Check,
  failed: X,
  caught: CornerDownRight,
  cancelled: Ban,
  unknown: CircleHelp,
  undone: Undo2,
};

interface Props {
  progress: Progress;
  selectedId: string | undefined;
  onSelect: (step: Step) => void;
}

export function Waterfall({ progress, selectedId, onSelect }: Props): ReactNode {
  const { t } = useTranslation();
  const { steps } = progress;
  // Picking another step must not draw every bar again.
  const bars = useMemo(() => barsOf(progress), [progress, t]);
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
            {bars[index]}
          </button>
        ))}
      </div>
    </Panel>
  );
}

/** Those of each step. */
function barsOf({ run, trace }: Progress): ReactNode[] {
  const undone = new Set(run.effects.filter(({ isUndone }) => isUndone).map(({ id }) => id));

  function linesOf(part: Visit | TimedCall, depth: number): Line[] {
    if ('call' in part) {
      const { id, name, status } = part.call;
      const mark = undone.has(id) ? 'undone' : status === 'failed' || status === 'unknown' ? status : undefined;
      return [{ name, mark, depth, stretches: part.stretches }];
    }
    const name = titleOf(part.node);
    const tries = [...part.earlierTries, part].map(({ mark, stretches }) => ({ name, mark, depth, stretches }));
    return [...tries, ...part.parts.flatMap((inner) => linesOf(inner, depth + 1))];
  }

  const steps = trace.map((visit) => linesOf(visit, 0));
  const stretchesIf = (isOfStep: boolean): Stretch[] =>
    steps.flat().flatMap(({ depth, stretches }) => ((depth === 0) === isOfStep ? stretches : []));
  const axis = axisOf(stretchesIf(true), stretchesIf(false));
  return steps.map((lines) => lines.map((line, index) => <Bar key={index} line={line} axis={axis} />));
}

function Bar({ line: { name, mark, depth, stretches }, axis }: { line: Line; axis: Map<number, number> }): ReactNode {
  const { t } = useTranslation();
  const percent = (time: number): number => 100 * (axis.get(time) ?? 0);
  const Icon = mark && ICONS[mark];
  return (
    <span className={classes.line} data-call={depth > 0 || undefined}>
      <span className={classes.name} style={{ paddingLeft: 20 * depth }}>
        {Icon && (
          <Icon
            size={14}
            role="img"
            aria-label={t(`status.${mark}`)}
            color={`var(--mantine-color-${STATUS_COLORS[mark]}-text)`}
          />
        )}
        {name}
      </span>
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
