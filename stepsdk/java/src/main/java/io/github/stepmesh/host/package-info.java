/** Serves a team over gRPC, runs each execution once, and drains. It knows nothing of Cucumber. */
package io.github.stepmesh.host;
