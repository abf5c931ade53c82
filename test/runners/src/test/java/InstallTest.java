/** Running one test makes Maven fetch all that the offline runs need. */
public class InstallTest {
  @org.junit.Test
  public void runs() {
    org.junit.Assert.assertEquals(4, 2 + 2);
  }
}
