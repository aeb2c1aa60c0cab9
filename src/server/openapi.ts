/** The OpenAPI 3.1 document, made from the schemas that the routes are served with. */
import * as z from 'zod/mini';
import { VERSION } from '../base/package.ts';
import { type Route, route } from './route.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const PARAMETER = /:(\w+)(\{[^}]*\})?/g;
const SCHEMAS = '#/components/schemas/';

const refusal = z.looseObject({ detail: z.unknown() });

export function openApiRoute(routes: readonly Route[]): Route {
  let document: object | undefined;
  const own: Route = route({
    method: 'GET',
    path: '/openapi.json',
    summary: 'This document',
    scope: 'public',
    handle: async () => (document ??= describe([...routes, own])),
  });
  return own;
}

function describe(routes: readonly Route[]): object {
  const schemas: Record<string, JsonSchema> = {};
  /** A recursive schema refers to itself from its own root, which moves when it is put in the document. */
  const content = (name: string, schema: z.core.$ZodType, io: 'input' | 'output'): object => {
    schemas[name] = JSON.parse(
      JSON.stringify(jsonSchema(schema, io)).replaceAll('"$ref":"#', `"$ref":"${SCHEMAS}${name}`),
    );
    return { 'application/json': { schema: { $ref: SCHEMAS + name } } };
  };
  const refused = { description: 'Refused, or failed', content: content('refusal', refusal, 'output') };

  const paths: Record<string, object> = {};
  for (const { method, path, summary, scope, body, query, reply } of routes) {
    const template = path.replace(PARAMETER, '{$1}');
    const operationId = `${method.toLowerCase()}${template.replace('/api/v1', '').replace(/\W+/g, '_').replace(/_$/, '')}`;
    const scopes = scope === 'any' ? [] : [scope];
    const operation = {
      operationId,
      summary,
      security: scope === 'public' ? [] : [{ key: scopes }, { bearer: scopes }],
      parameters: [...pathParameters(path), ...(query ? queryParameters(query) : [])],
      requestBody: body && { content: content(`${operationId}_request`, body, 'input') },
      responses: {
        200: { description: summary, content: reply && content(`${operationId}_reply`, reply, 'output') },
        default: refused,
      },
    };
    paths[template] = { ...paths[template], [method.toLowerCase()]: operation };
  }
  const securitySchemes = {
    key: { type: 'apiKey', in: 'header', name: 'X-LoopGrid-Key' },
    bearer: { type: 'http', scheme: 'bearer' },
  };
  return {
    openapi: '3.1.0',
    info: { title: 'LoopGrid Core', version: VERSION },
    paths,
    components: { schemas, securitySchemes },
  };
}

function jsonSchema(schema: z.core.$ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return described;
}

function pathParameters(path: string): object[] {
  return [...path.matchAll(PARAMETER)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
}

function queryParameters(query: z.core.$ZodType): object[] {
  const { properties = {}, required = [] } = jsonSchema(query, 'input');
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: 'query',
    required: required.includes(name),
    schema,
  }));
}
