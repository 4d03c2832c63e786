package example.spring;

import example.basket.Basket;
import io.cucumber.spring.CucumberContextConfiguration;
import io.cucumber.spring.ScenarioScope;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.test.context.ContextConfiguration;

/** Lets Spring make the objects of the basket's glue. */
@CucumberContextConfiguration
@ContextConfiguration(classes = SpringSetup.Beans.class)
public class SpringSetup {
  @Configuration
  static class Beans {
    @Bean
    @ScenarioScope(proxyMode = ScopedProxyMode.NO)
    Basket basket() {
      return new Basket();
    }
  }
}
