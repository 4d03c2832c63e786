/**
 * Runs one handler: its time limit, its session, and the evidence that it leaves. It knows nothing
 * of Cucumber or of the network.
 */
package io.github.stepmesh.execution;
