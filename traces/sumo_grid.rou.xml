<routes>
    <vType id="bus" vClass="bus" maxSpeed="6"/>
    <route id="ring" edges="B1C1 C1D1 D1D2 D2C2 C2B2 B2B1" repeat="9"/>
    <route id="west" edges="A1A2 A2B2 B2C2 C2C1 C1C0 C0B0 B0A0 A0A1" repeat="9"/>
    <route id="east" edges="E2E1 E1D1 D1C1 C1C2 C2C3 C3D3 D3E3 E3E2" repeat="9"/>
    <vehicle id="ring0" type="bus" route="ring" depart="0" departEdge="0"/>
    <vehicle id="ring1" type="bus" route="ring" depart="0" departEdge="1"/>
    <vehicle id="ring2" type="bus" route="ring" depart="0" departEdge="3"/>
    <vehicle id="ring3" type="bus" route="ring" depart="0" departEdge="4"/>
    <vehicle id="west0" type="bus" route="west" depart="0" departEdge="0"/>
    <vehicle id="west1" type="bus" route="west" depart="0" departEdge="2"/>
    <vehicle id="west2" type="bus" route="west" depart="0" departEdge="4"/>
    <vehicle id="west3" type="bus" route="west" depart="0" departEdge="6"/>
    <vehicle id="east0" type="bus" route="east" depart="0" departEdge="0"/>
    <vehicle id="east1" type="bus" route="east" depart="0" departEdge="2"/>
    <vehicle id="east2" type="bus" route="east" depart="0" departEdge="4"/>
    <vehicle id="east3" type="bus" route="east" depart="0" departEdge="6"/>
    <person id="walker0" depart="0"><walk from="A1B1" to="E2E3"/></person>
    <person id="walker1" depart="0"><walk from="E2D2" to="A1A0"/></person>
    <person id="walker2" depart="0"><walk from="C0C1" to="A3A2"/></person>
    <person id="walker3" depart="0"><walk from="C3C2" to="E0E1"/></person>
    <flow id="eastbound" from="A1B1" to="D2E2" begin="10" end="370" period="30"/>
    <flow id="southbound" from="B3B2" to="D1D0" begin="25" end="385" period="30"/>
</routes>
