export type { ResolverNamespace, Resolvers } from "../resolvers";
export { KubernetesAgent } from "./kubernetes-agent";
export { fluxVariable } from "./placeholders";
export type { KubernetesAgentProps } from "./props";
export { secret } from "./secrets";
