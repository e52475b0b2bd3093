import { BaseEdge, Handle, Position, type Edge, type EdgeProps, type Node, type NodeProps } from '@xyflow/react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { END, START } from '../../graph/routing.ts';
import type { NodeRecord } from '../trace/path.ts';
import { STATUS_COLORS } from '../ui/status.tsx';
import classes from './diagram.module.css';
import type { Layout, Point } from './layout.ts';

export type BoxNode = Node<{
  name: string;
  label: string;
  record: NodeRecord | undefined;
  isDimmed: boolean;
  isSelected: boolean;
}>;
export type RouteEdge = Edge<Pick<Layout['edges'][number], 'edge' | 'isTaken' | 'points' | 'labelAt'>>;

export function Box({ data: { name, label, record, isDimmed, isSelected } }: NodeProps<BoxNode>): ReactNode {
  const { t } = useTranslation();
  const terminal = name === START ? t('run.start') : name === END ? t('run.end') : undefined;
  const { mark: status, failures = 0 } = record ?? {};
  const color = status && STATUS_COLORS[status];
  return (
    <div
      className={classes.box}
      title={status && t(`status.${status}`)}
      data-node={name}
      data-status={status}
      data-terminal={terminal && true}
      data-dimmed={isDimmed || undefined}
      data-selected={isSelected || undefined}
      style={
        status && {
          background: `var(--mantine-color-${color}-light)`,
          color: `var(--mantine-color-${color}-light-color)`,
          borderColor: `var(--mantine-color-${color}-6)`,
        }
      }
    >
      <Handle type="target" position={Position.Left} isConnectable={false} />
      {terminal ?? label}
      {failures > 0 && (
        <span className={classes.failures} title={t('run.failures', { count: failures })}>
          {failures}
        </span>
      )}
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}

/** Follows the layout's own route, which keeps clear of the nodes. */
export function Route({ data, markerEnd }: EdgeProps<RouteEdge>): ReactNode {
  const { edge, points, labelAt, isTaken } = data!;
  return (
    <BaseEdge
      path={curveThrough(points)}
      markerEnd={markerEnd}
      data-taken={isTaken ? `${edge.from} ${edge.to}` : undefined}
      label={edge.label}
      labelX={labelAt.x}
      labelY={labelAt.y}
      style={{
        stroke: colorOf(edge.kind, isTaken),
        strokeWidth: isTaken ? 2 : 1,
        strokeDasharray: isTaken || edge.kind === 'edge' || edge.kind === 'join' ? undefined : '4 3',
      }}
    />
  );
}

export function colorOf(kind: Layout['edges'][number]['edge']['kind'], isTaken: boolean): string {
  if (kind === 'error') return isTaken ? '#f03e3e' : '#e08f8f';
  return isTaken ? '#0ca678' : '#9aa1a9';
}

function curveThrough(points: Point[]): string {
  const commands = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? 'M' : 'L'} ${x} ${y}`;
    return `Q ${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return commands.join(' ');
}
