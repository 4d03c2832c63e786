package com.example.shipping;

import com.google.gson.Gson;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** The component: it labels a parcel for an open order. All scenarios share it. */
final class Depot {
  enum Carrier {
    BIKE,
    POST
  }

  record Parcel(String id, String addressee, Carrier carrier) {}

  private record Order(String customer, String status) {}

  private final HttpClient http = HttpClient.newHttpClient();
  private final AtomicInteger count = new AtomicInteger();
  private final Map<String, Parcel> byRequest = new ConcurrentHashMap<>();

  /** Ships one parcel for each idempotency key. */
  Parcel ship(URI orderUrl, Carrier carrier, String idempotencyKey, String traceparent)
      throws IOException, InterruptedException {
    Order order = fetch(orderUrl, traceparent);
    if (!order.status().equals("open")) {
      throw new IllegalStateException("the order is " + order.status() + ", so it cannot ship");
    }
    return byRequest.computeIfAbsent(
        idempotencyKey,
        key -> new Parcel("parcel-" + count.incrementAndGet(), order.customer(), carrier));
  }

  private Order fetch(URI url, String traceparent) throws IOException, InterruptedException {
    // The shop's components follow the URLs that they are given, so they keep to their own machine.
    if (!"127.0.0.1".equals(url.getHost())) {
      throw new IllegalArgumentException(url + " is not a part of this shop");
    }
    HttpResponse<String> response =
        http.send(
            HttpRequest.newBuilder(url).header("traceparent", traceparent).build(),
            HttpResponse.BodyHandlers.ofString());
    if (response.statusCode() != 200) {
      throw new IOException("GET " + url.getPath() + " answered " + response.statusCode());
    }
    return new Gson().fromJson(response.body(), Order.class);
  }
}
